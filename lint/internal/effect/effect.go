// Package effect says what a task does, in a small vocabulary: it writes a
// path, stops a service, drains a node, waits, probes. All knowledge of modules
// and commands lives here, and that of server products in the package product,
// so that no rule has to know either.
//
// It works on plain strings. What the linter could not evaluate stands in them
// as a placeholder such as {{name}}, and equal unknowns give equal text.
package effect

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

// Kind is what an effect does. Each kind's comment names the fields that it sets.
type Kind uint8

// The vocabulary.
const (
	// Opaque is a command or module that is not understood; see [Effect.Names].
	// Path is the program, if it was given as a path.
	Opaque Kind = iota

	Start        // Service; does nothing to one that runs
	Stop         // Service
	Restart      // Service; also starts one that is stopped, unless IfRunning
	Reload       // Service
	Enable       // Service, at boot
	Disable      // Service, at boot
	Mask         // Service, by systemd's own means; does not stop it
	Unmask       // Service
	Hold         // Service is stopped and kept down by an Interlock module; Name is the hold
	Release      // Service, Name; a Start follows if the module also starts it
	DaemonReload // systemd reads its unit files again
	Reboot       // the host

	Write     // Path gets new content; From, if it is a copy or link made on the host
	Remove    // Path; or, with no Path, the container Service
	Install   // the package Name
	Uninstall // the package Name
	Configure // any other change to the host: Name says what, such as "user" or "sysctl"; maybe Path

	Cordon   // the node Name takes no new work
	Drain    // the node Name is cordoned and emptied
	Uncordon // the node Name
	Detach   // the backend Name leaves its load balancer
	Attach   // the backend Name returns to it
	Join     // a member is added to the cluster of Service
	Leave    // the member or node Name is removed from the cluster of Service

	Bootstrap // a new cluster of Service is made
	Reset     // Service is torn down on this host, for good
	Migrate   // the data of Service changes its format; Path if on disk
	Restore   // the data of Service is replaced from a backup
	Wipe      // the data of Service is deleted through its own tools
	Backup    // the data of Service, or the path From, is saved

	Use     // a request that changes something through Service, or through Port
	Probe   // a read: of Path, or, if Remote, through Service or Port. Under `until` it is a wait. Name may be Members
	Wait    // until Service, Port or Path is ready, or Gone; if Gated, Name is "may_stop" or "rejoined"
	Sleep   // for a fixed time; Name is the time, if known
	Prompt  // for the operator
	Assert  // fails the host unless a condition holds
	Barrier // waits for, or arrives for, other parties of the run Name
)

// Members is the Name of a Probe that asks who belongs to a cluster.
const Members = "members"

var kindNames = [...]string{
	Opaque: "run", Start: "start", Stop: "stop", Restart: "restart", Reload: "reload", Enable: "enable", Disable: "disable",
	Mask: "mask", Unmask: "unmask", Hold: "hold", Release: "release", DaemonReload: "daemon-reload", Reboot: "reboot",
	Write: "write", Remove: "remove", Install: "install", Uninstall: "uninstall", Configure: "configure",
	Cordon: "cordon", Drain: "drain", Uncordon: "uncordon", Detach: "detach", Attach: "attach", Join: "join", Leave: "leave",
	Bootstrap: "bootstrap", Reset: "reset", Migrate: "migrate", Restore: "restore", Wipe: "wipe", Backup: "backup",
	Use: "use", Probe: "probe", Wait: "wait", Sleep: "sleep", Prompt: "prompt", Assert: "assert", Barrier: "barrier",
}

func (k Kind) String() string { return kindNames[k] }

// Runtime is what runs a service.
type Runtime uint8

// The runtimes.
const (
	System    Runtime = iota // systemd, another init system, or a process supervisor
	Container                // Docker, Podman and the like
	StaticPod                // the kubelet, from a manifest
)

// Effect is one thing that a task does on the host where it runs.
type Effect struct {
	Kind    Kind
	Runtime Runtime

	Conditional bool // in a shell if, case or loop, after || or a test: it may not happen
	IfAbsent    bool // only the first time: `force: false`, `creates`, `cp -n`
	IfRunning   bool // a Restart or Reload that leaves a stopped service alone
	Converges   bool // a Start that replaces a running container whose definition changed
	Awaited     bool // the task returns only once the service or host is ready
	Edit        bool // it changes a part of a file, or of an account
	Tree        bool // a Write of files under the folder Path
	Verbatim    bool // a Write of a file or a line as the project ships it, which no variable changes
	KeepsCopy   bool // a Write that leaves the old file beside the new: `backup: true`
	Upgrade     bool // an Install that replaces an older version
	Pinned      bool // an Upgrade to one named version, not to the latest
	Unstarted   bool // an Install whose scripts may not start or restart a service: `policy_rc_d`
	OnOwnHost   bool // lands on the play's host even when the task is delegated
	Remote      bool // asks a server, so it can fail for reasons other than its answer
	Loopback    bool // a request by URL to the host itself
	Gone        bool // a Wait for something to stop or vanish
	Hasty       bool // the task returns before the work is done: `no_block`, `poll: 0`, a command sent to the background
	UserScope   bool // of a user's systemd, not the system's
	Guarded     bool // a change of data that backs up or verifies by itself
	Current     bool // a Restart only if the running process is older than its files, whichever run changed them
	Gated       bool // it waits until its quorum can spare the member, or until the member has rejoined
	TLS         bool // a request or download that must trust the server's certificate
	NetworkFS   bool // mounts a file system that another host serves
	Templated   bool // a Write whose Source is a template
	Inline      bool // a Write of text that the task itself holds
	PowersOff   bool // a Reboot after which the host stays down
	FreshLists  bool // it updates the package lists, before any Install
	Forgiven    bool // a command whose failure `|| true` swallows
	Composed    bool // Compose does it, to a project or to one of its services
	Activates   bool // an Install by a package manager whose packages start their daemons

	// KeepsContainers marks a Restart by Compose, which applies no change to their definition.
	KeepsContainers bool

	Port int
	// Service is a canonical name; see [ServiceName]. A Write or Remove has one
	// when the file defines a service: a unit, drop-in, init script or manifest.
	Service string
	Path    string
	From    string
	Name    string
	// Source is the file, archive or URL that a Write takes, as the task gives it, or the host of a package source. It is never shown.
	Source string
	// Environment is the virtualenv that an Install goes into.
	Environment string
	// Creates is the path whose existence skips the task.
	Creates string
	// Tool is the module or program that does it. It is for messages only.
	Tool string
	// Unit is set on a Write or Remove of a systemd unit file or drop-in.
	Unit *Unit
	// Compose is set on a Write of a Compose file.
	Compose *ComposeFile
	// Validates is the product whose settings a Probe checks.
	Validates string
	// Mounts are the host's files and folders that a container is started with.
	Mounts []Mount
	// Watches are the files, folders and patterns that a Current restart is told to look at.
	Watches []string
	// RestartSetting is a setting in a Write that the file's product takes up only at a restart.
	RestartSetting string
	// Access is what a change does to the way in by SSH.
	Access Access
	// Brings are the accounts and folders that a command creates, and Needs those without which it fails.
	Brings, Needs []Thing
	// Image is the image that a container is started from, or that an edit of a manifest sets. It is never shown.
	Image string

	// words are those of an opaque command or of a request. They may hold secrets.
	words []string
	// byID marks an opaque command that stops containers by their ids.
	byID bool
}

// Changes reports whether the effect alters a host or a cluster, as against
// reading or waiting. An opaque one may.
func (e Effect) Changes() bool { return e.Kind < Probe }

// Starts reports whether the effect brings a stopped service up.
func (e Effect) Starts() bool {
	return e.Kind == Start || (e.Kind == Restart || e.Kind == Reload && among(e.Tool, "service systemd systemd_service sysvinit")) && !e.IfRunning
}

// Refreshes reports whether the effect is a restart or a reload.
func (e Effect) Refreshes() bool { return e.Kind == Restart || e.Kind == Reload }

// Stops reports whether the effect leaves a service down.
func (e Effect) Stops() bool {
	return e.Kind == Stop || e.Kind == Hold || e.Kind == Remove && e.Runtime == Container
}

// ChangesData reports whether the effect migrates, restores or wipes a data
// store, through its tools or by removing its data folder.
func (e Effect) ChangesData() bool {
	if e.Kind == Remove {
		return product.WithData(e.Path) != nil
	}
	return e.Kind == Migrate || e.Kind == Restore || e.Kind == Wipe
}

// Product returns the product that the effect is about, judged by its service,
// else its port, package or path. It is nil for one that is not known.
func (e Effect) Product() *product.Product {
	switch {
	case e.Service != "":
		return product.OfService(e.Service)
	case e.Port != 0:
		return product.OnPort(e.Port)
	case e.Kind == Install || e.Kind == Uninstall:
		return product.OfPackage(e.Name)
	}
	p, _ := product.OfPath(e.Path)
	return p
}

// Names reports whether an opaque effect mentions the service, so that it may
// be doing anything to it. It is false for every other kind.
func (e Effect) Names(service string) bool {
	if e.Kind != Opaque {
		return false
	}
	name := product.Fold(Family(service))
	return slices.ContainsFunc(e.words, func(word string) bool { return len(word) >= len(name) && hasWord(product.Fold(word), name) })
}

// MayControl narrows [Effect.Names] to what can start, stop or signal the
// service: a command with such a word in it, or a script that is bare or given its name.
func (e Effect) MayControl(service string) bool {
	return e.Names(service) && (e.Path != "" && slices.Contains(e.words[1:], service) || e.controls())
}

// MayControlAny reports whether there may be a service for which [Effect.MayControl] holds.
func (e Effect) MayControlAny() bool { return e.Kind == Opaque && (e.Path != "" || e.controls()) }

func (e Effect) controls() bool {
	const verbs = "restart reload stop start kill pkill killall hup sighup up refresh apply reconfigure roll rolling upgrade deploy install cycle bounce"
	return len(e.words) == 1 && !hasAnyWord(e.words[0], "wait check health") ||
		slices.ContainsFunc(e.words, func(word string) bool { return hasAnyWord(product.Fold(word), verbs) })
}

// MayStop reports whether an opaque command has a word in it that stops something.
func (e Effect) MayStop() bool {
	return e.byID || slices.ContainsFunc(e.words, func(word string) bool {
		return hasAnyWord(product.Fold(word), "stop kill pkill killall down shutdown uninstall rm destroy reset")
	})
}

// AsksForCheck reports whether an opaque command's own words say that it only checks.
func (e Effect) AsksForCheck() bool {
	return e.Kind == Opaque && slices.ContainsFunc(e.words, func(word string) bool {
		return word == "-t" || hasAnyWord(product.Fold(word), "check checkconf checkconfig validate verify test configtest")
	})
}

// CalledLike reports whether an opaque program or module is named as a client
// of the service would be: shopctl, shop-cli or shop_user for shop.
func (e Effect) CalledLike(service string) bool {
	name := strings.TrimSuffix(product.Fold(Family(service)), "-server")
	if e.Kind != Opaque || len(e.words) == 0 || len(name) < 3 {
		return false
	}
	for _, stem := range [...]string{name, strings.TrimSuffix(name, "d")} {
		rest, ok := strings.CutPrefix(product.Fold(e.words[0]), stem)
		if ok && (rest == "" || rest[0] == '-' || among(rest, "ctl cli adm admin client")) {
			return true
		}
	}
	return false
}

// Submits reports whether a request is given a file, which is then its input
// and no server's configuration.
func (e Effect) Submits(file string) bool {
	base := path.Base(file)
	isGiven := slices.ContainsFunc(e.words, func(word string) bool {
		return strings.HasSuffix(word, base) && (strings.HasSuffix(word, file) || word == "@"+base)
	})
	return isGiven && (e.Kind != Opaque || slices.ContainsFunc(e.words, func(word string) bool { return among(word, "add create import submit register") }))
}

// String describes the effect for a plan. It holds neither a command's
// arguments nor a file's content.
func (e Effect) String() string {
	parts := []string{e.Kind.String()}
	switch {
	case e.Kind == Opaque:
		parts = append(parts, e.Tool)
	case e.Kind == Hold || e.Kind == Release:
		parts = append(parts, e.Service, "("+e.Name+")")
	case e.Path != "" && (e.Service == "" || e.Kind == Write || e.Kind == Remove):
		parts = append(parts, e.Path)
	case e.Service != "":
		parts = append(parts, e.Service)
	case e.Name != "":
		parts = append(parts, e.Name)
	case e.Port != 0:
		parts = append(parts, "port", strconv.Itoa(e.Port))
	case e.From != "":
		parts = append(parts, e.From)
	}
	if e.Gone {
		parts = append(parts, "until gone")
	}
	if e.IfAbsent {
		parts = append(parts, "if absent")
	}
	if e.Conditional {
		parts = append(parts, "(maybe)")
	}
	return strings.Join(parts, " ")
}

// Subjects returns every string from the user's task that String or a rule may
// print, so that `no_log` can hide them.
func (e Effect) Subjects() []string {
	subjects := []string{e.Service, e.Path, e.From}
	if e.Kind != Configure {
		subjects = append(subjects, e.Name)
	}
	if e.Kind == Opaque {
		subjects = append(subjects, e.Tool)
	}
	return slices.DeleteFunc(subjects, func(s string) bool { return s == "" })
}
