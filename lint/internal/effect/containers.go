package effect

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

func containerModule(a args) []Effect {
	return marked(containerState(a), func(e *Effect) {
		if e.Runtime == Container && e.Starts() {
			e.Mounts, e.Image = mountsOf(a), a.text("image")
		}
	})
}

// Mount is a file or folder of the host, and its path Inside a container, which may be "".
type Mount struct{ Path, Inside string }

func mountsOf(a args) []Mount {
	volumes := a.list("volumes", "volume")
	mounts, _ := a.value("mounts", "mount").([]any)
	for _, mount := range mounts {
		if options, ok := mount.(map[string]any); ok {
			mount = textOf(options["source"]) + ":" + textOf(options["target"])
		}
		volumes = append(volumes, textOf(mount))
	}
	return bindMounts(volumes)
}

// bindMounts reads volumes such as /a:/b:ro and type=bind,source=/a,target=/b, and leaves out the named ones.
func bindMounts(volumes []string) (mounts []Mount) {
	for _, volume := range volumes {
		source, rest, _ := strings.Cut(volume, ":")
		target, _, _ := strings.Cut(rest, ":")
		for option := range strings.SplitSeq(volume, ",") {
			switch key, value, _ := strings.Cut(option, "="); key {
			case "source", "src":
				source = value
			case "target", "destination", "dst":
				target = value
			}
		}
		if strings.HasPrefix(source, "/") || strings.HasPrefix(source, "{{") {
			mounts = append(mounts, Mount{cleanPath(source), cleanPath(target)})
		}
	}
	return mounts
}

func swarmNodeModule(a args) []Effect {
	kind, ok := map[string]Kind{"drain": Drain, "pause": Cordon, "active": Uncordon}[a.text("availability")]
	if !ok {
		return one(Effect{Kind: Use, Service: "docker", Remote: true})
	}
	return one(Effect{Kind: kind, Name: a.text("hostname"), Remote: true})
}

func containerState(a args) []Effect {
	e := Effect{Runtime: Container, Service: a.text("name")}
	switch state := a.text("state"); {
	case state == "absent":
		e.Kind = Remove
	case state == "stopped" || state == "killed":
		e.Kind = Stop
	case state == "present" || state == "created" || state == "quadlet":
		e.Kind, e.Name = Configure, "container"
	case Unknown(state):
		return one(Effect{Kind: Opaque, words: []string{e.Service}})
	case a.no("detach"):
		return ofJob(a.text("image"), ofScript(a.text("command")))
	case state == "restarted" || a.yes("restart", "force_restart") || a.yes("recreate"):
		e.Kind, e.Awaited = Restart, state == "healthy"
	case a.mayBe("restart", "force_restart") || a.mayBe("recreate"):
		e.Kind, e.Conditional = Restart, true
		return []Effect{e, {Kind: Start, Runtime: Container, Service: e.Service, Converges: true}}
	default:
		e.Kind, e.Converges, e.Awaited = Start, true, state == "healthy"
	}
	return one(e)
}

// ofJob gives the effects of a container that runs a command and ends.
func ofJob(name string, effects []Effect) []Effect {
	if len(effects) == 0 {
		return one(Effect{Kind: Opaque, words: []string{name}})
	}
	return inContainer(name, effects)
}

// inContainer adjusts the effects of a command that runs in a container, whose
// files are not the host's.
func inContainer(name string, effects []Effect) []Effect {
	for i := range effects {
		switch e := &effects[i]; e.Kind {
		case Opaque:
			e.words, e.Path = append(slices.Clip(e.words), name), ""
		case Write, Remove, Install, Uninstall:
			*e = Effect{Kind: Opaque, Tool: e.Tool, Conditional: e.Conditional, words: []string{name}}
		}
	}
	return effects
}

// guessContainer reads a project's own module for containers by the verb in its
// action or state. It returns nil for any other module.
func guessContainer(module, verb string, a args) []Effect {
	if verb == "" || !hasAnyWord(module, "docker container podman") || hasAnyWord(module, "image network login volume info facts") {
		return nil
	}
	e := Effect{Runtime: Container, Service: a.text("name")}
	switch {
	case startsWithRead(verb):
		e.Kind = Probe
	case hasWord(verb, "volume") && hasAnyWord(verb, "remove delete"):
		return removeVolume(e.Service)
	case hasAnyWord(verb, "volume image") || e.Service == "":
		return one(Effect{Kind: Configure, Name: "container storage"})
	case hasAnyWord(verb, "restart restarted recreate"):
		e.Kind = Restart
	case hasAnyWord(verb, "remove absent"):
		e.Kind = Remove
	case hasAnyWord(verb, "stop stopped"):
		e.Kind = Stop
	case hasAnyWord(verb, "start started") && a.no("detach"):
		return ofJob(e.Service, ofScript(a.text("command")))
	case hasAnyWord(verb, "start started"):
		e.Kind, e.Converges = Start, true
	default:
		return nil
	}
	return one(e)
}

func volumeModule(a args) []Effect {
	if a.text("state") == "absent" {
		return removeVolume(a.text("name", "volume_name"))
	}
	return one(Effect{Kind: Configure, Name: "container storage"})
}

// removeVolume is a wipe if the volume is called after a data store.
func removeVolume(name string) []Effect {
	if p := product.OfService(strings.TrimSuffix(product.Fold(name), "-data")); p != nil && p.Data != "" {
		return one(Effect{Kind: Wipe, Service: p.Name})
	}
	return one(Effect{Kind: Configure, Name: "container storage"})
}

const containerValued = "-H --host -n --namespace -r --runtime-endpoint --config -e --env --env-file -u --user -w --workdir -v --volume --name " +
	"--net --network --entrypoint -p --publish --restart --mount -l --label --pid --ipc --security-opt --cap-add -m --memory --cpus -h --hostname " +
	"--volumes-from --device --log-driver --ulimit"

// containerCommand handles docker, podman, nerdctl and crictl.
func containerCommand(c command) []Effect {
	rest := skipFlags(c.args, containerValued)
	if len(rest) > 0 && rest[0] == "container" {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return one(Effect{Kind: Probe})
	}
	verb := rest[0]
	if verb == "swarm" || verb == "node" {
		if effects, ok := c.ofProduct(); ok {
			return effects
		}
	}
	c.args = rest[1:]
	names := c.operands("-t --time --timeout -s --signal")
	engine := map[string]string{"docker": "docker", "nerdctl": "containerd"}[c.name]
	switch verb {
	case "compose":
		return compose(c)
	case "exec":
		if rest := skipFlags(c.args, containerValued); len(rest) > 1 {
			return inContainer(rest[0], c.run(rest[1:]))
		}
	case "run":
		return runContainer(c)
	case "start":
		return each(Effect{Kind: Start, Runtime: Container}, names)
	case "restart":
		return each(Effect{Kind: Restart, Runtime: Container}, names)
	case "stop", "stopp", "kill", "rm", "rmp":
		return stopContainers(c, verb, names)
	case "volume":
		if len(names) == 2 && names[0] == "rm" {
			return removeVolume(names[1])
		}
	case "ps", "pods", "inspect", "inspectp", "images", "info", "version", "logs", "top", "stats", "port":
		return one(Effect{Kind: Probe, Service: engine})
	case "wait":
		return each(Effect{Kind: Wait, Gone: true, Runtime: Container}, names)
	}
	if len(names) > 0 && isReadVerb(names[0]) {
		return one(Effect{Kind: Probe, Service: engine})
	}
	return one(Effect{Kind: Use, Service: engine, Remote: among(verb, "pull push login")})
}

func stopContainers(c command, verb string, names []string) []Effect {
	e := Effect{Kind: Stop, Runtime: Container}
	switch {
	case c.name == "crictl" || len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "$") }):
		effects := c.opaque()
		effects[0].byID = true
		return effects
	case verb == "kill":
		return c.signalled(e, names)
	case verb == "rm":
		e.Kind = Remove
	}
	return each(e, names)
}

// bouncedPods reads a script that looks up the containers of a static pod by
// its name and stops them by their ids: the kubelet then brings them back.
func bouncedPods(effects []Effect, script string) []Effect {
	for _, pod := range [...]string{apiServer, "kube-controller-manager", "kube-scheduler", "etcd"} {
		if i := slices.IndexFunc(effects, func(e Effect) bool { return e.byID }); i >= 0 && hasWord(script, pod) && (pod != "etcd" || hasAnyWord(script, "crictl k8s")) {
			effects[i] = Effect{Kind: Restart, Runtime: StaticPod, Service: pod, IfRunning: true, Tool: effects[i].Tool, Conditional: effects[i].Conditional}
			break
		}
	}
	return effects
}

func runContainer(c command) []Effect {
	rest := skipFlags(c.args, containerValued)
	if len(rest) == 0 {
		return c.opaque()
	}
	image, words := rest[0], rest[1:]
	c.args = c.args[:len(c.args)-len(rest)]
	if name := c.value("--name"); name != "" && (c.has("--detach") || c.hasLetter('d')) {
		return one(Effect{Kind: Start, Runtime: Container, Service: name, Converges: true, Mounts: bindMounts(c.values("-v", "--volume", "--mount"))})
	}
	if entrypoint := c.value("--entrypoint"); entrypoint != "" {
		words = append([]string{entrypoint}, words...)
	}
	return ofJob(image, c.run(words))
}

// Runtimes returns the container runtimes, one of which has to run what the effect starts.
func (e Effect) Runtimes() []string {
	switch {
	case e.Runtime == Container && e.Starts() && strings.HasPrefix(e.Tool, "docker"):
		return []string{"docker"}
	case e.Tool == "kubeadm" && (e.Kind == Bootstrap || e.Kind == Join):
		return []string{"containerd", "crio"}
	}
	return nil
}
