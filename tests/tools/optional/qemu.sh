# Runs the arm64 binaries. It is static, so that it can be copied into a lab host.
debian qemu-user-static
