package sweep

import "syscall"

// ownProcessGroup keeps Ctrl-C from a worker, where it would look like a crash.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
