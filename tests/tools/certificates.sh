# Debian's base system has no certificate authorities, without which Go cannot download modules.
[ ! -e /etc/debian_version ] || [ -s /etc/ssl/certs/ca-certificates.crt ] || debian ca-certificates
