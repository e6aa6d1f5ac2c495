package simnet

import (
	"fmt"

	"github.com/dst/dst/internal/sim/kernel"
)

// change is what happened to a connection. It is the B of a KindConn event,
// whose A is the local port.
type change int64

const (
	changeDialling change = iota
	changeAccepted
	changeConnected
	changeRefused
	changeHalfClosed
	changeClosed
	changeAborted
	changeReset
	changeTimedOut
	changeSilenced
	changeTruncated
)

var changeNames = [...]string{
	"dialling", "accepted", "connected", "refused", "half-closed", "closed", "aborted", "reset", "timed out",
	"fell silent", "discarded what it had not sent",
}

func (c *stream) emit(what change) {
	var text string
	if c.kernel.Recording() {
		text = fmt.Sprintf("%s (port %d to %d)", changeNames[what], c.local.Port(), c.remote.Port())
	}
	c.kernel.Emit(kernel.Event{
		Kind: kernel.KindConn, Host: c.link.from.host.ID, Peer: c.link.to.host.ID,
		A: int64(c.local.Port()), B: int64(what),
	}, text)
}
