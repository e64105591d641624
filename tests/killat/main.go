//go:build linux && (amd64 || arm64)

// Killat runs a program and kills it with SIGKILL just before its Nth step:
//
//	killat N PROGRAM [ARGUMENT...]
//
// A step is a system call that changes or syncs a file, or that asks systemd
// for a change. Killat exits with 137 if it killed the program, and with 0 if
// the program ended first.
package main

import (
	"bytes"
	"log"
	"os"
	"runtime"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// syscallInfo is the kernel's ptrace_syscall_info, as filled on entry.
type syscallInfo struct {
	op     uint8
	_      [23]byte
	number uint64
	args   [6]uint64
	_      [8]byte
}

func main() {
	runtime.LockOSThread() // Only the thread that started the program may trace it.
	left, err := strconv.Atoi(os.Args[1])
	check(err)
	process, err := os.StartProcess(os.Args[2], os.Args[2:], &os.ProcAttr{
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}, Sys: &unix.SysProcAttr{Ptrace: true},
	})
	check(err)
	_, err = unix.Wait4(process.Pid, nil, 0, nil)
	check(err)
	check(unix.PtraceSetOptions(process.Pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL))
	check(unix.PtraceSyscall(process.Pid, 0))

	exitCode := 0
	for {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL, nil)
		check(err)
		if !status.Stopped() {
			if thread == process.Pid {
				os.Exit(exitCode)
			}
			continue
		}
		if status.StopSignal() == unix.SIGTRAP|0x80 && entersStep(thread) {
			if left--; left == 0 {
				check(process.Kill())
				exitCode = 137
			}
		}
		// Go's preemption signal is dropped, which it tolerates. The thread may be gone.
		_ = unix.PtraceSyscall(thread, 0)
	}
}

func entersStep(thread int) bool {
	var info syscallInfo
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread),
		unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	if errno != 0 || info.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return false
	}
	switch info.number {
	case unix.SYS_FSYNC, unix.SYS_SYMLINKAT:
		// Every other change to a file lies between two syncs.
		return true
	case unix.SYS_WRITE:
		message := make([]byte, min(info.args[2], 512))
		n, _ := unix.PtracePeekData(thread, uintptr(info.args[1]), message)
		for _, method := range []string{"Reload\x00", "StopUnit\x00", "StartUnit\x00"} {
			if bytes.Contains(message[:n], []byte(method)) {
				return true
			}
		}
	}
	return false
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
