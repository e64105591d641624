package effect

import "strings"

// addAccount handles useradd, groupadd and Debian's front ends to them.
func addAccount(c command) []Effect {
	e := Effect{Kind: Configure, Name: c.name}
	names := c.operands("-b -c -d -e -f -g -G -k -K -p -s -u --comment --gecos --gid --groups --home --home-dir --ingroup --password --shell --uid")
	switch {
	case len(names) != 1: // `adduser USER GROUP` makes neither
	case strings.Contains(c.name, "group"):
		e.Brings = []Thing{{"group", names[0]}}
	default:
		e.Brings = []Thing{{"user", names[0]}, {"group", names[0]}}
	}
	return one(e)
}

func changeOwner(c command) []Effect {
	e := Effect{Kind: Configure, Name: c.name}
	if operands := c.operands(""); len(operands) > 1 && !strings.ContainsAny(operands[0], "$.") {
		user, group, _ := strings.Cut(operands[0], ":")
		e.Needs = append(ownAccounts("user", user), ownAccounts("group", group)...)
	}
	return one(e)
}
