//go:build linux && (amd64 || arm64)

package linux

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"

	"github.com/dst/dst/internal/sim/simdisk"
	"github.com/dst/dst/internal/sim/world"
)

// The calls and the builtin files here say whom the process runs as.

func sysGetuid(c *call) (int, error) { return int(c.config.User.UID), nil }

func sysGetgid(c *call) (int, error) { return int(c.config.User.GID), nil }

// threeTimes serves getresuid and getresgid. A process has one ID of each kind, which is
// reported as the real, the effective and the saved one.
func threeTimes(get handler) handler {
	return func(c *call) (int, error) {
		id, err := get(c)
		for i := range 3 {
			*required[uint32](c, i) = uint32(id)
		}
		return 0, err
	}
}

func sysGetgroups(c *call) (int, error) {
	groups := c.config.User.Groups
	switch room := c.int(0); {
	case room == 0:
	case room < len(groups):
		return 0, syscall.EINVAL
	case len(groups) > 0:
		copy(array[uint32](c, 1, len(groups)), groups)
	}
	return len(groups), nil
}

// nobody is the ID of the user and of the group that own nothing.
const nobody = 65534

func passwdFile(p *Process) string {
	entries := map[uint32]string{
		0:      "root:x:0:0:root:/root:/bin/sh\n",
		nobody: "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n",
	}
	if u := p.config.User; u.Name != "" {
		entries[u.UID] = fmt.Sprintf("%s:x:%d:%d:%s:%s:/bin/sh\n", u.Name, u.UID, u.GID, u.FullName, u.Home)
	}
	var b strings.Builder
	for _, uid := range slices.Sorted(maps.Keys(entries)) {
		b.WriteString(entries[uid])
	}
	return b.String()
}

func groupFile(p *Process) string {
	u, names := p.config.User, map[uint32]string{0: "root", nobody: "nogroup"}
	maps.Copy(names, u.GroupNames)
	var b strings.Builder
	for _, gid := range slices.Sorted(maps.Keys(names)) {
		var members string
		if gid != u.GID && slices.Contains(u.Groups, gid) {
			members = u.Name
		}
		fmt.Fprintf(&b, "%s:x:%d:%s\n", names[gid], gid, members)
	}
	return b.String()
}

// becomeUser lets root become anyone. A process has one user ID and one group ID, so there
// is no way back.
func (p *Process) becomeUser(u simdisk.User) error {
	present := p.config.User.User
	if present.UID != 0 && (u.UID != present.UID || u.GID != present.GID || !slices.Equal(u.Groups, present.Groups)) {
		return syscall.EPERM
	}
	if u.UID != present.UID {
		p.config.User = world.User{}
	}
	p.config.User.User, p.files().User = u, u
	return nil
}

// setsID serves setuid and its kin, whose argument i is the effective ID, or -1 to keep it.
func setsID(i int, field func(*simdisk.User) *uint32) handler {
	return func(c *call) (int, error) {
		u := c.config.User.User
		if c.int(i) != -1 {
			*field(&u) = uint32(c.args[i])
		}
		return 0, c.becomeUser(u)
	}
}

func userID(u *simdisk.User) *uint32 { return &u.UID }

func groupID(u *simdisk.User) *uint32 { return &u.GID }

func sysSetgroups(c *call) (int, error) {
	u := c.config.User.User
	u.Groups = slices.Clone(array[uint32](c, 1, c.int(0)))
	return 0, c.becomeUser(u)
}
