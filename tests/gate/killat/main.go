// Killat runs a command and sends it SIGKILL as it enters its Nth fsync:
//
//	killat N COMMAND...
//
// A program that syncs before and after each change on disk can so be stopped
// in every state that it passes through. The exit code is 137 if it was killed,
// and 0 if it ended first.
package main

import (
	"errors"
	"log"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func main() {
	remaining, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	runtime.LockOSThread() // Only the thread that started a tracee may trace it.
	process, err := os.StartProcess(os.Args[2], os.Args[2:], &os.ProcAttr{
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}, Sys: &syscall.SysProcAttr{Ptrace: true},
	})
	if err != nil {
		log.Fatal(err)
	}
	const syscallStop = unix.SIGTRAP | 0x80
	for first := true; ; first = false {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case errors.Is(err, unix.ECHILD) && remaining <= 0:
			os.Exit(137)
		case errors.Is(err, unix.ECHILD):
			return
		case err == nil && first:
			err = unix.PtraceSetOptions(thread, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL)
		}
		if err != nil {
			log.Fatal(err)
		}
		signal := status.StopSignal()
		if signal == syscallStop && entersFsync(thread) {
			if remaining--; remaining == 0 {
				_ = process.Kill()
			}
		}
		if signal == syscallStop || signal == unix.SIGTRAP || signal == unix.SIGSTOP {
			signal = 0 // These come from the tracing.
		}
		if status.Stopped() {
			_ = unix.PtraceSyscall(thread, int(signal)) // The thread may be gone.
		}
	}
}

func entersFsync(thread int) bool {
	// The start of the kernel's struct ptrace_syscall_info.
	var info struct {
		op     uint8
		_      [23]byte
		number uint64
	}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	return errno == 0 && info.op == unix.PTRACE_SYSCALL_INFO_ENTRY && info.number == unix.SYS_FSYNC
}
