package effect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

// Unit is what a systemd unit file or drop-in says, as far as it could be read.
type Unit struct {
	DropIn bool
	// OnlySupervises says that what is written does not concern the running
	// process, only how systemd orders, stops and restarts it.
	OnlySupervises bool
	// OnlyLimits says that it at most adds limits to that, which a daemon reload applies to the running process.
	OnlyLimits bool
	// Type is the value of Type=, or "".
	Type string
	// Remains says that it counts as running once its program has exited.
	Remains bool
	// Polls says that ExecStartPost= holds the start back.
	Polls bool
	// After are the services that it is ordered after.
	After []string
	// Programs are what ExecStart= runs.
	Programs []string
	// Folder is the value of WorkingDirectory=, or "".
	Folder string
	// Files are the paths among the arguments of ExecStart= and the values of Environment=.
	Files []string
	// Made are the folders that systemd creates as it starts the service.
	Made []string
	// Watches are the files and folders on which a path unit acts.
	Watches []string
	// EnvironmentFiles and credentials are read once, as the service starts.
	EnvironmentFiles []string
	// Requires are the services that are stopped or restarted along with this
	// one's own: Requires=, BindsTo= and PartOf=.
	Requires []string
}

// unitAt returns the service that a file defines, if it is a unit or a drop-in.
func unitAt(file string) (service string, dropIn, ok bool) {
	dir, name := path.Split(file)
	if stem, isQuadlet := strings.CutSuffix(name, ".container"); isQuadlet && strings.Contains(dir, "containers/systemd") {
		return stem, false, true
	}
	if parent, isDropIn := strings.CutSuffix(path.Base(dir), ".d"); isDropIn && isUnitName(parent) {
		// Environment files are often kept beside drop-ins.
		return ServiceName(parent), true, strings.HasSuffix(name, ".conf") || Unknown(name)
	}
	if isUnitName(name) && !strings.HasSuffix(dir, ".wants/") && !isBackupFolder(dir) && (strings.Contains(dir, "systemd") || strings.HasPrefix(dir, "{{")) {
		return ServiceName(name), false, true
	}
	if isUnitDir(path.Clean(dir)) && isPlaceholder(name) {
		return name, false, true
	}
	return "", false, false
}

func isBackupFolder(dir string) bool {
	return !isUnitDir(path.Clean(dir)) && !strings.HasPrefix(dir, "{{") && HasAnyWord(dir, "backup backups")
}

func isUnitName(name string) bool {
	switch path.Ext(name) {
	case ".service", ".socket", ".timer", ".target", ".mount", ".path", ".slice":
		return true
	}
	return false
}

// IsOtherUnit reports whether a canonical name is that of a socket, a target or the like, and of no service.
func IsOtherUnit(name string) bool { return isUnitName(name) }

func isUnitDir(dir string) bool {
	return strings.HasSuffix(dir, "/systemd/system") || strings.HasSuffix(dir, "/systemd/user")
}

// ShadowsMask reports whether the effect writes a unit file to the very place
// where systemd keeps that unit's mask.
func (e Effect) ShadowsMask() bool {
	return e.Kind == Write && e.Unit != nil && path.Dir(e.Path) == "/etc/systemd/system"
}

// read adds what a unit's text says.
func (u *Unit) read(text string) {
	settings, supervising, limits := 0, 0, 0
	var arguments []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		key, value, isSetting := strings.Cut(line, "=")
		if name := strings.TrimSpace(key); isSetting && !strings.ContainsAny(name, " #;") {
			if settings++; OnlySupervises(name) {
				supervising++
			} else if among(name, resourceLimits) {
				limits++
			}
		}
		if !isSetting && unknownLines.MatchString(line) && !strings.Contains(line, "ansible_managed") {
			settings++
		}
		value = strings.TrimSpace(value)
		switch strings.TrimSpace(key) {
		case "RemainAfterExit":
			u.Remains = among(strings.ToLower(value), "yes true on 1")
		case "Type":
			u.Type = value
		case "EnvironmentFile":
			if file := cleanPath(strings.TrimPrefix(value, "-")); file != "" {
				u.EnvironmentFiles = append(u.EnvironmentFiles, file)
			}
		case "ExecStart":
			if words := strings.Fields(value); len(words) > 0 {
				u.Programs = append(u.Programs, cleanPath(strings.TrimLeft(words[0], "-@+!:")))
				u.Files, arguments = appendPaths(u.Files, words[1:]), append(arguments, words[1:]...)
			}
		case "WorkingDirectory":
			u.Folder = cleanPath(strings.TrimPrefix(value, "-"))
		case "LoadCredential", "LoadCredentialEncrypted":
			_, file, _ := strings.Cut(value, ":")
			u.EnvironmentFiles = appendPaths(u.EnvironmentFiles, []string{file})
		case "ExecStartPost":
			u.Polls = u.Polls || hasAnyWord(product.Fold(value), "curl wget nc wait until while ready health healthcheck ping sleep")
		case "StateDirectory", "LogsDirectory", "CacheDirectory", "RuntimeDirectory", "ConfigurationDirectory":
			for name := range strings.FieldsSeq(value) {
				u.Made = append(u.Made, path.Join(madeIn[strings.TrimSpace(key)], name))
			}
		case "PathChanged", "PathModified":
			u.Watches = appendPaths(u.Watches, []string{value})
		case "Volume":
			u.Files = appendPaths(u.Files, []string{value})
		case "After":
			for unit := range strings.FieldsSeq(value) {
				u.After = append(u.After, ServiceName(unit))
			}
		case "Environment":
			u.Files = appendPaths(u.Files, strings.Fields(value))
		case "Requires", "BindsTo", "PartOf":
			for unit := range strings.FieldsSeq(value) {
				u.Requires = append(u.Requires, ServiceName(unit))
			}
		}
	}
	u.OnlySupervises = settings > 0 && supervising == settings
	u.OnlyLimits = limits > 0 && supervising+limits == settings
	if u.Folder == "" {
		return
	}
	u.Files = append(u.Files, u.Folder+"/.env") // which most frameworks read as they start
	for _, word := range arguments {
		if file := word[strings.LastIndexByte(word, '=')+1:]; !path.IsAbs(file) && !strings.HasPrefix(file, "{{") && (isCode(file) || IsConfigName(file)) {
			u.Files = append(u.Files, path.Join(u.Folder, file))
		}
	}
}

// unknownLines finds where a template puts in lines that may be any settings.
var unknownLines = regexp.MustCompile(`^\s*(?:\{%.*?%\}\s*)*(?:\{\{|\{%-?\s*include)`)

var madeIn = map[string]string{
	"StateDirectory": "/var/lib", "LogsDirectory": "/var/log", "CacheDirectory": "/var/cache", "RuntimeDirectory": "/run", "ConfigurationDirectory": "/etc",
}

// Code returns the programs of a unit, the scripts and archives that they are given, and the folder in which they look for more.
func (u *Unit) Code() []string {
	code := slices.Concat(u.Programs, slices.DeleteFunc(slices.Clone(u.Files), func(file string) bool { return !isCode(file) }))
	if u.Folder != "" {
		code = append(code, u.Folder+"/*")
	}
	return code
}

func isCode(file string) bool { return among(path.Ext(file), ".js .mjs .py .rb .jar .war .dll") }

// OnlySupervises reports whether a line of a unit tells systemd when to run the service, and not how. A daemon reload applies it.
func OnlySupervises(line string) bool {
	name, _, _ := strings.Cut(line, "=")
	return among(strings.TrimSpace(name), supervisingSettings) || strings.HasPrefix(name, "Condition") || strings.HasPrefix(name, "Assert")
}

const supervisingSettings = `After Before Wants Requires Requisite BindsTo PartOf Conflicts WantedBy RequiredBy Description Documentation
	RefuseManualStop RequiresMountsFor OnFailure Restart RestartSec StartLimitInterval StartLimitIntervalSec StartLimitBurst
	DefaultDependencies Upholds OnSuccess PropagatesReloadTo ReloadPropagatedFrom PropagatesStopTo StopPropagatedFrom
	StopWhenUnneeded RefuseManualStart AllowIsolate IgnoreOnIsolate JobTimeoutSec JobRunningTimeoutSec JobTimeoutAction
	StartLimitAction FailureAction SuccessAction OnFailureJobMode OnSuccessJobMode CollectMode Alias Also DefaultInstance
	TimeoutSec TimeoutStartSec TimeoutStopSec KillMode KillSignal ExecStop ExecStopPost ExecReload`

const resourceLimits = "MemoryMax MemoryHigh MemoryLimit MemorySwapMax CPUQuota CPUWeight CPUShares IOWeight TasksMax"

// appendPaths adds the paths in words such as --config=/etc/x and /etc/x:/x:ro.
func appendPaths(paths, words []string) []string {
	for _, word := range words {
		word = strings.Trim(word[strings.LastIndexByte(word, '=')+1:], `"'`)
		word, _, _ = strings.Cut(strings.TrimPrefix(word, "file:"), ":")
		if len(word) > 1 && word[0] == '/' || strings.HasPrefix(word, "{{") && strings.Contains(word, "/") {
			paths = append(paths, cleanPath(word))
		}
	}
	return paths
}
