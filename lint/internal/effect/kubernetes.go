package effect

import (
	"regexp"
	"slices"
	"strings"
)

// apiServer is the service behind every request to Kubernetes.
const apiServer = "kube-apiserver"

const kubectlValued = "-n --namespace --kubeconfig --config --context -s --server --token -l --selector -o --output -f --filename -c --container " +
	"--timeout --grace-period --pod-selector --request-timeout --type -p --patch --for --field-selector"

func kubectl(c command) []Effect {
	operands := c.operands(kubectlValued)
	if len(operands) > 0 && operands[0] == "adm" {
		operands = operands[1:]
	}
	if len(operands) == 0 {
		return one(Effect{Kind: Probe})
	}
	verb, objects := operands[0], operands[1:]
	node := ""
	if len(objects) > 0 {
		node = strings.TrimPrefix(objects[len(objects)-1], "node/")
	}
	onNodes := len(objects) > 0 && (among(objects[0], "node nodes no") || strings.HasPrefix(objects[0], "node/"))
	e := Effect{Kind: Use, Service: apiServer, Remote: true}
	switch {
	case verb == "config" || verb == "completion" || verb == "kustomize" || verb == "version" && c.has("--client"):
		return one(Effect{Kind: Probe})
	case verb == "ca" || verb == "create-api-client-config" || verb == "create-kubeconfig":
		return one(Effect{Kind: Configure, Name: "certificates"})
	case c.has("--dry-run", "--help", "-h") || isReadVerb(verb) || among(verb, "logs top cluster-info api-resources api-versions explain auth whoami diff process"):
		if e.Kind = Probe; verb == "get" && onNodes {
			e.Name = Members
		}
	case verb == "drain" || verb == "manage-node" && c.has("--drain", "--evacuate"):
		return one(Effect{Kind: Drain, Name: node, Remote: true})
	case verb == "cordon":
		return schedulable("false", node, false)
	case verb == "uncordon":
		return schedulable("true", node, false)
	case verb == "manage-node" && c.has("--schedulable"):
		if !slices.Contains(c.args, "--schedulable") {
			return schedulable(c.value("--schedulable"), node, false)
		}
		return schedulable("true", node, false)
	case verb == "patch" && onNodes && strings.Contains(c.value("-p", "--patch"), "unschedulable"):
		if strings.Contains(c.value("-p", "--patch"), "true") {
			return schedulable("false", node, false)
		}
		return schedulable("true", node, false)
	case verb == "delete" && onNodes:
		e.Kind, e.Name = Leave, node
	case verb == "wait" || verb == "rollout" && slices.Contains(objects, "status"):
		e.Kind, e.Gone = Wait, c.value("--for") == "delete"
	case verb == "exec" || verb == "rsh":
		return c.opaque()
	}
	return one(e)
}

// schedulable sets whether a node takes new work. A value that is not known is
// most often the one that the node had before.
func schedulable(value, node string, drain bool) []Effect {
	e := Effect{Kind: Uncordon, Name: node, Remote: true, Conditional: Unknown(value)}
	if drain {
		e.Kind = Drain
	} else if among(strings.ToLower(value), "false no") {
		e.Kind = Cordon
	}
	return one(e)
}

func drainModule(a args) []Effect {
	state := a.text("state")
	if state == "uncordon" || Unknown(state) {
		return schedulable(state, a.text("name"), false)
	}
	return schedulable("false", a.text("name"), state != "cordon")
}

var unschedulable = regexp.MustCompile(`(?i)unschedulable\W+(true|yes)`)

func kubernetesModule(a args) []Effect {
	kind, name := a.text("kind"), a.text("name")
	given := a.value("definition", "resource_definition")
	if text, ok := given.(string); ok && strings.Contains(text, "unschedulable") {
		return schedulable(textOf(!unschedulable.MatchString(text)), name, false)
	}
	if definition, ok := given.(map[string]any); ok {
		spec, _ := definition["spec"].(map[string]any)
		if metadata, ok := definition["metadata"].(map[string]any); ok && name == "" {
			name = textOf(metadata["name"])
		}
		if value, ok := spec["unschedulable"].(bool); ok {
			return schedulable(textOf(!value), name, false)
		}
	}
	if strings.EqualFold(kind, "node") && a.text("state") == "absent" {
		return one(Effect{Kind: Leave, Service: apiServer, Name: name, Remote: true})
	}
	e := Effect{Kind: Use, Service: apiServer, Remote: true}
	if a.yes("wait") {
		return []Effect{e, {Kind: Wait, Service: apiServer, Remote: true}}
	}
	return one(e)
}

func patchModule(a args) []Effect {
	operations, _ := a.value("patch").([]any)
	for _, operation := range operations {
		if fields, _ := operation.(map[string]any); fields["path"] == "/spec/unschedulable" {
			return schedulable(textOf(!strings.EqualFold(textOf(fields["value"]), "true")), a.text("name"), false)
		}
	}
	return kubernetesModule(a)
}
