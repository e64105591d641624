package effect

// programs are those of the system and of general tools. A product's own are in its row.
var programs map[string]func(command) []Effect

func init() { programs = byName(programRows()) }

func programRows() []row[command] {
	return []row[command]{
		{"sudo doas", wrapper("-u -g -h -p -C -U -r -t --user", 0)},
		{"systemd-run", wrapper("-u -p -E --unit --property --on-active --uid", 0)},
		{"env nohup exec time nice ionice setsid stdbuf builtin eval", wrapper("-u -n -c", 0)},
		{"timeout", wrapper("-s -k --signal --kill-after", 1)},
		{"chroot flock", wrapper("-w --timeout", 1)},
		{"nsenter", wrapper("-t --target", 0)},
		{"xargs", xargs},
		{"sh bash dash ksh zsh su sg runuser", interpreter},
		{"java", java},
		{`set cd export unset umask exit return break continue true false : echo printf source . shift trap wait sync pushd popd read mktemp
			logger yes shopt ulimit`, always[command]()},
		{`test [ cat grep egrep fgrep zgrep ls stat head tail cut tr sort uniq wc awk jq which command type hash id whoami hostname uname date
			df du free readlink realpath dirname basename diff cmp md5sum sha1sum sha256sum sha512sum base64 seq expr file getent getenforce
			getsebool lsblk blkid findmnt mountpoint lsmod lscpu lspci nproc lvs pvs vgs journalctl dpkg-query apt-cache repoquery lsb_release
			ps pgrep pidof ss netstat lsof fuser needs-restarting uptime printenv dmidecode sestatus systemd-detect-virt uuidgen
			iptables-save ip6tables-save`, always[command](Effect{Kind: Probe})},
		{`chmod chgrp chcon chattr restorecon touch usermod modprobe swapoff swapon mkswap
			setenforce setsebool setcap setfacl ldconfig umount rmdir locale-gen update-locale update-alternatives apt-mark
			postmap postalias newaliases dpkg-reconfigure systemd-tmpfiles update-initramfs update-grub grub2-mkconfig dracut dkms semodule
			localedef pam-auth-update yum-config-manager add-apt-repository apt-key udevadm ssh-keygen`,
			func(c command) []Effect { return one(Effect{Kind: Configure, Name: c.name}) }},
		{"useradd adduser groupadd addgroup", addAccount},
		{"mkdir", makeFolders},
		{"chown", changeOwner},
		{"ip timedatectl hostnamectl loginctl semanage subscription-manager", hostTool},
		{"keytool", keytool},
		{"sysctl", sysctl},
		{"mount", mountCommand},
		{"firewall-cmd", firewallCmd},
		{"ufw", ufwCommand},
		{"iptables", iptablesCommand},

		{"systemctl", systemctl},
		{"service rc-service invoke-rc.d", initScript},
		{"update-rc.d chkconfig", bootLinks},
		{"initctl sv rcctl", supervisor},
		{"supervisorctl", supervised("supervisor")},
		{"monit", supervised("monit")},
		{"kill pkill killall", kill},
		{"reboot shutdown poweroff", shutdown},
		{"sleep", sleep},

		{"cp mv install rsync", copyCommand},
		{"ln", linkCommand},
		{"rm unlink shred", removeCommand},
		{"sed", sed},
		{"crudini yq perl", editor},
		{"a2enmod a2dismod a2ensite a2dissite a2enconf a2disconf", apacheTool},
		{"unzip", unzip},
		{"tee", tee},
		{"tar", tar},
		{"find", find},
		{"apt apt-get yum dnf zypper apk rpm dpkg", packageCommand},

		{"docker podman nerdctl crictl", containerCommand},
		{"docker-compose podman-compose", compose},
		{"kubectl oc oadm", kubectl},
		{"curl wget", httpClient},
		{"certbot certbot-auto letsencrypt acme.sh dehydrated", acmeClient},
		{"nc ncat socat telnet", socketClient},
		{"ping dig nslookup host ssh-keyscan", always[command](Effect{Kind: Probe, Remote: true})},
	}
}
