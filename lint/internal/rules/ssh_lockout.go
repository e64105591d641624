package rules

func init() {
	register(&Rule{
		Name:     "ssh-lockout",
		Summary:  "A default of deny, or a new sshd port, takes effect before the rule that lets Ansible in.",
		Protects: Order,
		Severity: Error,
		Check: func(p *Pass) {
			for _, shut := range p.Lockouts() {
				f := Finding{
					Pos: shut.Step.Pos, Hosts: p.Describe(shut.Event), Doubts: shut.Doubts,
					Message: shut.Rule.Access.Firewall + " denies by default from here on, and the rule that lets SSH in comes only later",
					Trace:   []Note{at(shut.Step, "new connections are dropped"), at(shut.Rule.Step, "lets SSH in, if Ansible still gets here")},
					Help:    "move the rule that allows SSH before this task",
				}
				if shut.Port != "" {
					f.Message = "sshd moves to port " + shut.Port + " here, and " + shut.Rule.Access.Firewall + " opens that port only later"
					f.Trace[0].Text = "sshd takes up its new port"
				}
				if shut.NeverOpened {
					f.Message = "sshd moves to port " + shut.Port + " here, and " + shut.Rule.Access.Firewall + " lets SSH in only on port 22"
					f.Trace[1].Text, f.Help = "opens the old port", "allow port "+shut.Port+" before this task"
				}
				p.Report(f)
			}
		},
	})
}
