package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// Lockout is an event from which a host takes no SSH connection, until a later Rule lets it in.
type Lockout struct {
	*Event
	// Rule is for the old port, if the new one is NeverOpened.
	Rule        *Event
	NeverOpened bool
	// Port is the one that sshd has moved to, or "".
	Port   string
	Doubts doubt.Set
}

// Lockouts returns where the way in is shut before it is opened. With no rule
// for SSH there is nothing to go by: the way in may be one that the run does not manage.
func (s *State) Lockouts() (lockouts []Lockout) {
	var changes []*Event
	var moved string
	for _, e := range s.Events {
		if e.Access != (effect.Access{}) && !e.Local && !e.Step.DryRun && !e.Step.OnFailure() {
			changes, moved = append(changes, e), cmp.Or(e.Access.MovesTo, moved)
		}
	}
	for _, e := range changes {
		var shut Lockout
		if e.Access.MovesTo != "" && e.Access.MovesTo != "22" {
			shut = Lockout{Event: s.takenUpBy(e), Port: e.Access.MovesTo}
		} else if deniesFrom(e, simulate.Before(changes, e)) {
			shut = Lockout{Event: e}
		}
		if shut.Event == nil {
			continue
		}
		// A run that moves the port finds a new host on the usual one, whatever the inventory says.
		ports := []string{cmp.Or(moved, "22"), "22"}
		if login := e.LoginPort(); moved == "" && slices.ContainsFunc(changes, func(rule *Event) bool { return rule.Access.LetsIn(login) }) {
			ports = []string{login}
		}
		letsIn := func(rule *Event) bool {
			if shut.Port != "" {
				return rule.Access.Allows == shut.Port && rule.Meets(e)
			}
			return rule.Access.Firewall == e.Access.Firewall && slices.ContainsFunc(ports, rule.Access.LetsIn) && rule.Meets(e)
		}
		shut.Rule = simulate.First(changes, letsIn)
		if shut.Rule == nil && shut.Port != "" {
			shut.Rule, shut.NeverOpened = onlyRuleForSSH(changes, e), true
		}
		isKnown := slices.ContainsFunc(lockouts, func(other Lockout) bool { return other.Rule == shut.Rule })
		if shut.Rule != nil && (shut.NeverOpened || needsConnection(shut.Rule, shut.Event)) && !isKnown {
			mayBeForOthers := effect.Unknown(shut.Rule.Access.From) || effect.Unknown(shut.Rule.Access.Allows) && !shut.Rule.Access.IsForLoginPort()
			shut.Doubts = doubt.If(mayBeForOthers && shut.Port == "", doubt.GuessedLink) |
				doubt.If(slices.ContainsFunc(simulate.Before(changes, shut.Event), allowsUnknownPort), doubt.UnseenCure)
			lockouts = append(lockouts, shut)
		}
	}
	return lockouts
}

// needsConnection reports whether Ansible has to reach a host again between shutting it and a rule. A script goes on by itself.
// So does a loop over ufw, which keeps the connections that there are.
func needsConnection(rule, shut *Event) bool {
	return rule.Step.Index > shut.Step.Index || rule.Index > shut.Index && rule.Step.Looped && rule.Access.Firewall == "iptables"
}

// allowsUnknownPort reports whether a rule is for a port of which not even a name says what it is.
func allowsUnknownPort(rule *Event) bool {
	return rule.Step.Looped && effect.Unknown(rule.Access.Allows)
}

// onlyRuleForSSH returns the rule for port 22 of a firewall that the run sets to deny, unless any rule may be for the port that sshd moves to.
func onlyRuleForSSH(changes []*Event, move *Event) *Event {
	mayBeForIt := func(rule *Event) bool {
		return rule.Access.LetsIn(move.Access.MovesTo) || effect.Unknown(rule.Access.Allows) || strings.Contains(rule.Access.Allows, ":")
	}
	if effect.Unknown(move.Access.MovesTo) || slices.ContainsFunc(changes, mayBeForIt) {
		return nil
	}
	return simulate.First(changes, func(rule *Event) bool {
		return rule.Access.LetsIn("22") && rule.Meets(move) && slices.ContainsFunc(changes, func(e *Event) bool {
			return e.Access.Firewall == rule.Access.Firewall && deniesFrom(e, simulate.Before(changes, e)) && e.Meets(move)
		})
	})
}

// takenUpBy returns the event by which a service takes up a write, or nil.
func (s *State) takenUpBy(write *Event) *Event {
	for _, f := range s.Facts(Stale) {
		if f.Since == write {
			return f.End
		}
	}
	return nil
}

// deniesFrom reports whether a change leaves a firewall in force with a default of deny.
func deniesFrom(e *Event, earlier []*Event) bool {
	latest := func(fits func(effect.Access) bool) effect.Access {
		found := simulate.Last(earlier, func(other *Event) bool {
			return other.Access.Firewall == e.Access.Firewall && fits(other.Access) && other.Meets(e)
		})
		if found == nil {
			return effect.Access{}
		}
		return found.Access
	}
	switch a := e.Access; {
	case a.Enables:
		return a.Denies || !a.Opens && !latest(func(a effect.Access) bool { return a.Denies || a.Opens }).Opens
	case a.Denies:
		return latest(func(a effect.Access) bool { return a.Enables || a.Disables }).Enables
	}
	return false
}
