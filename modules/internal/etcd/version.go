package etcd

import (
	"strconv"
	"strings"
)

// OlderThan reports whether a server's version, such as "3.4.23", comes before major.minor.
func OlderThan(version string, major, minor int) bool {
	parts := append(strings.Split(version, "."), "")
	hasMajor, _ := strconv.Atoi(parts[0])
	hasMinor, _ := strconv.Atoi(parts[1])
	return hasMajor < major || (hasMajor == major && hasMinor < minor)
}
