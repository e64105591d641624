package effect

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

// Folders under /etc that hold one program's files under other programs' names.
var foreignFolders = strings.Fields(`logrotate.d cron.d cron.daily cron.hourly cron.weekly cron.monthly profile.d rsyslog.d
	bash_completion.d yum.repos.d apt yum dnf sudoers.d tmpfiles.d sysctl.d modprobe.d modules-load.d security pam.d ansible
	firewalld ufw udev selinux apparmor.d ld.so.conf.d init.d init rc.d systemd pki ssl alternatives`)

// helperWords mark the configuration of a server's tools, which lies beside its own.
const helperWords = "client producer consumer cli ctl admin ca-key openssl ssh-config backup example sample"

var configExtensions = strings.Fields(".conf .cfg .cnf .ini .yml .yaml .toml .json .properties .env .xml .hcl .options .config .local .rules")

// IsConfigOf reports whether a file lies where a service, or a daemon named after it, usually has its settings.
func IsConfigOf(file, service string) bool {
	config, _ := conventional(file, service)
	if stem, ok := strings.CutSuffix(service, "d"); ok && !config && len(stem) > 3 {
		config, _ = conventional(file, stem)
	}
	return config
}

// IsProgramOf reports whether a file lies where a service usually has its program or its environment.
func IsProgramOf(file, service string) bool {
	_, program := conventional(file, service)
	return program
}

// conventional says what a file is to a service by the usual places alone: its
// configuration in /etc/NAME/, /etc/default/NAME or /opt/NAME/conf/, or its
// program in a bin folder, or its environment beside the units.
func conventional(file, service string) (config, program bool) {
	family, instance, _ := strings.Cut(service, "@")
	// Under a unit that runs any project, the instance is the application.
	if instance != "" && hasAnyWord(family, "compose docker podman container") {
		family = instance
	}
	name, folded := product.Fold(family), product.Fold(file)
	if !strings.Contains(folded, name) {
		return isSuiteConfig(folded, name), false
	}
	dir, base := path.Split(folded)
	folders := strings.Split(strings.Trim(dir, "/"), "/")
	parent := folders[len(folders)-1]
	if parent == "bin" || parent == "sbin" {
		return false, base == name
	}
	if base == name+".service.env" || base == name+".env" && parent == "system" {
		return false, true
	}
	if IsScratch(file) || slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return slices.Contains(foreignFolders, folder) && folder != family
	}) {
		return false, false
	}
	if parent == "default" || parent == "sysconfig" {
		return base == name, false
	}
	if !IsConfigName(file) || hasAnyWord(base, helperWords) {
		return false, false
	}
	isNamed := func(folder string) bool {
		return folder == name || folder == name+".d" || folder == name+".conf.d" || isPlaceholder(folder) && hasWord(folder, name)
	}
	stem := strings.TrimSuffix(base, path.Ext(base))
	if stem == name && isPlaceholder(parent) {
		return true, false
	}
	if etc := slices.Index(folders, "etc"); etc >= 0 && etc <= 2 {
		if etc+2 < len(folders) && stem == folders[etc+1] && !isNamed(stem) {
			return false, false // /etc/TOOL/NAME/TOOL.yml is the tool's
		}
		return slices.ContainsFunc(folders[etc+1:], isNamed) || stem == name && (etc == len(folders)-1 || strings.HasPrefix(name, parent+"-")), false
	}
	inConfigFolder := parent == "conf" || parent == "config" || parent == "configuration" || parent == "conf.d"
	return slices.ContainsFunc(folders, isNamed) && (inConfigFolder || among(stem, name+" config compose docker-compose")), false
}

// isSuiteConfig recognises, for a daemon such as SUITE-api, /etc/SUITE/SUITE.conf and the settings there that are named after the part.
func isSuiteConfig(file, service string) bool {
	suite, part, _ := strings.Cut(service, "-")
	if part == "" || !Under(file, "/etc/"+suite) || !IsConfigName(file) {
		return false
	}
	stem, last := strings.TrimSuffix(path.Base(file), path.Ext(file)), part[strings.LastIndexByte(part, '-')+1:]
	return stem == part || stem == suite+part || stem+"-"+last == part ||
		file == "/etc/"+suite+"/"+suite+".conf" && among(last, "api server engine scheduler conductor worker agent registry")
}

// IsConfigName reports whether a file is named like a configuration file.
func IsConfigName(file string) bool {
	return slices.Contains(configExtensions, path.Ext(file)) || path.Base(file) == "config"
}

// IsKeyStore reports whether a file holds credentials that servers read once, as they start.
func IsKeyStore(file string) bool {
	return hasAnyWord(product.Fold(path.Base(file)), "keytab keystore truststore jks p12") || hasAnyWord(product.Fold(path.Base(path.Dir(file))), "keytab keytabs")
}

// IsContent reports whether a file is one that servers hand out, and read anew each time.
func IsContent(file string) bool {
	return among(path.Ext(file), ".html .htm .css .js .png .jpg .svg .ico .txt .md") || path.Ext(file) == "" && hasAnyWord(product.Fold(path.Base(file)), "static html htdocs")
}

// toolFiles are read by programs that start afresh for each login, install or rotation.
var toolFiles = strings.Fields(`/etc/motd /etc/update-motd.d /etc/sudoers /etc/sudoers.d /etc/profile /etc/profile.d
	/etc/apt /etc/yum.repos.d /etc/logrotate.conf /etc/logrotate.d`)

// NeedsNoRestart reports whether a file is a tool's, is made once and for all, or is that of the JMX exporter, which watches it.
func NeedsNoRestart(file string) bool {
	name := product.Fold(path.Base(file))
	return slices.ContainsFunc(toolFiles, func(tools string) bool { return Under(file, tools) }) ||
		hasAnyWord(name, "dhparam dhparams") || hasWord(name, "jmx") && among(path.Ext(name), ".yml .yaml")
}

// IsCertificate reports whether a file is named like a TLS certificate or key.
func IsCertificate(file string) bool {
	return slices.Contains([]string{".pem", ".crt", ".cer", ".cert", ".key"}, path.Ext(file)) ||
		Unknown(path.Base(file)) && hasAnyWord(product.Fold(file), "ssl tls cert certs crt")
}

// IsInitScript reports whether a file is one that init runs afresh for each action.
func IsInitScript(file string) bool { return path.Base(path.Dir(file)) == "init.d" }

// IsHelper reports whether a file is a script, or lies where it serves another program than the one it is named after.
func IsHelper(file string) bool {
	return IsScript(file) || strings.HasSuffix(path.Dir(file), "bin") || strings.Contains(file, "/.") ||
		hasAnyWord(product.Fold(path.Base(file)), helperWords) || !IsCertificate(file) && IsForeign(file)
}

// IsScript reports whether a file is named as one that is run or fed to a program, and not read as settings.
func IsScript(file string) bool { return among(path.Ext(file), ".sh .py .pl .rb .sql .php .ldif .dot") }

// IsForeign reports whether a file lies in a folder that holds one program's files under other programs' names.
func IsForeign(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool { return slices.Contains(foreignFolders, folder) })
}

// IsSpareCopy reports whether a file is a copy under a name that is made from the original's, or is named as a draft.
func IsSpareCopy(file, from string) bool {
	stem := strings.TrimSuffix(from, path.Ext(from))
	return from != "" && file != from && path.Dir(file) == path.Dir(from) && strings.HasPrefix(file, stem) && len(file) > len(from) ||
		among(path.Ext(file), ".candidate .new .dist .sample .example .disabled .staged .template .tpl")
}

// IsNamedAfter reports whether a path has a service's name in it, also in the name of a variable.
func IsNamedAfter(file, service string) bool {
	return hasWord(product.Fold(file), product.Fold(Family(service)))
}

// IsAboutAccess reports whether a file is named as one that decides who may connect, and how.
func IsAboutAccess(file string) bool {
	return IsCertificate(file) || IsKeyStore(file) || hasAnyWord(product.Fold(path.Base(file)), "hba acl auth users userlist passwd password ssl tls plugins keyfile cookie")
}

// IsScratch reports whether a file is in a temporary folder, or is a backup.
func IsScratch(file string) bool {
	return Under(file, "/tmp") || Under(file, "/var/tmp") || hasAnyWord(product.Fold(file), "tmp temp tempdir tmpdir mktemp backup backups bak orig old")
}

// SameFile reports whether two paths can be taken for one file: they are
// equal, or one starts with an unknown folder and they end in the same two elements.
func SameFile(a, b string) bool {
	if a == b {
		return a != ""
	}
	if !strings.HasPrefix(a, "{{") {
		a, b = b, a
	}
	_, known, ok := strings.Cut(a, "}}")
	return ok && a[0] == '{' && strings.Count(known, "/") >= 2 && known[0] == '/' && strings.HasSuffix(b, known)
}

// AppliesHostSettings reports whether a unit is one that only applies settings
// of the host, which other services expect to be in force when they start.
func AppliesHostSettings(service string) bool {
	return service == "systemd-sysctl" || service == "procps" || service == "systemd-modules-load"
}

// ComesWithTheSystem reports whether a service runs on most hosts with nobody having started it.
func ComesWithTheSystem(service string) bool {
	return hasAnyWord(product.Fold(service), "ssh sshd networkmanager journald rsyslog resolved logind chrony chronyd auditd")
}

// IsPackagedJob reports whether a service comes with a timer that runs it.
func IsPackagedJob(service string) bool {
	return among(service, "certbot certbot-renew logrotate fstrim apt-daily apt-daily-upgrade dnf-automatic dnf-makecache man-db plocate-updatedb "+
		"rkhunter chkrootkit aide lynis logwatch")
}

// DefinesContainers reports whether a file is one that Compose reads as it brings a project up.
func DefinesContainers(file string) bool {
	return hasAnyWord(product.Fold(path.Base(file)), "compose env dockerfile stack") || Unknown(path.Base(file))
}

// SettlesLocalLogin reports whether a pg_hba.conf spells out who may use the local socket. The tasks beside it are written to fit.
func SettlesLocalLogin(text string) bool { return strings.Contains("\n"+text, "\nlocal") }

// IsTargetList recognises a file for file_sd_configs, which Prometheus and its kin watch.
func IsTargetList(file string) bool { return HasAnyWord(path.Base(file), "targets sd") }

// NamesFilePerRequest reports whether a line of a web server's settings names a file that it opens for each request.
func NamesFilePerRequest(line string) bool {
	directive, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	return among(strings.ToLower(directive), "auth_basic_user_file authuserfile authgroupfile root alias documentroot")
}

// IsReadPerUse recognises a Write of a client's settings, or of the passwords that a web server reads for each request.
func (e Effect) IsReadPerUse() bool { return isClientSetting(e.Path) || e.Tool == "htpasswd" }

// isClientSetting recognises what a tool keeps in a hidden file or folder of its user, in one for SSH, or under the name of a command-line client.
func isClientSetting(file string) bool {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	isInHome := path.Dir(file) == "/root" || path.Dir(file) == "~" || path.Dir(path.Dir(file)) == "/home"
	return name == "cli" || name == "openssl" || isInHome && strings.HasPrefix(name, ".") || strings.HasSuffix(name, "ctl") && product.OfClient(name) != nil ||
		strings.Contains(path.Dir(file), "/.") && !strings.Contains(file, "/.config/systemd/") || strings.HasSuffix(file, "/ssh/config") || strings.HasPrefix(file, "/etc/ssh/ssh_config")
}
