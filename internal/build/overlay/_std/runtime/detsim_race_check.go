//go:build race

// This file checks an access against those that the shadow memory remembers.

package runtime

// access takes the callSite and pc of stackAt, and the effect of the code at callSite. The
// simulator has functions that announce no calls, so the top frame alone does not give the mode.
//
//go:nosplit
func (t *detsimThread) access(addr, size uintptr, kind detsimKind, callSite, pc uintptr, effect detsimEffect) {
	if t.owner.Role == RoleCallback || t.top.mode.with(effect).ignores(detsimIgnoreAccesses) {
		return
	}
	if t.owner.Role != RoleHost && kind&detsimWrite == 0 {
		systemstack(func() { t.followWriters(addr) })
	}
	if t.checked {
		t.check(addr, size, kind, t.originAt(callSite, pc, effect))
	}
}

// followWriters orders a thread of the test after each host's write to the word that it
// reads. A test may look at a host's memory with no lock, and then hand what it saw to
// another goroutine of that host. The harness may look so at any goroutine's memory.
func (t *detsimThread) followWriters(addr uintptr) {
	offset := detsimShadowOffset(addr)
	page := detsimShadow.find(offset)
	if page == nil {
		return
	}
	for e := *page.list(offset); e != nil; e = e.next {
		switch {
		case e.kind&detsimWrite == 0 || e.thread.owner.Role != RoleHost && !t.harness || t.follows(e):
		case e.thread.live != nil:
			e.thread.live.publish(t.clock, true)
		default:
			t.clock.grow(uintptr(e.thread.slot) + 1)
			t.clock.slice()[e.thread.slot] = e.epoch
		}
	}
}

//go:nosplit
func (t *detsimThread) follows(e *detsimEntry) bool { return e.epoch <= t.clock.at(e.thread.slot) }

// detsimLongRange is the least size of an access whose words come to share lists.
const detsimLongRange = 64

//go:nosplit
func (t *detsimThread) check(addr, size uintptr, kind detsimKind, origin detsimOrigin) {
	for offset := detsimShadowOffset(addr); size > 0; {
		page := detsimShadow.find(offset)
		if page == nil {
			page = detsimShadow.addPage(offset)
		}
		list, n := page.list(offset), min(size, 8-offset%8)
		before := *list
		alike := size >= detsimLongRange && n == 8 && (before == nil || before.sharers != 0)
		t.checkWord(addr, list, uint8((1<<n-1)<<(offset%8)), kind, origin)
		// The words that follow and had the same list would each come to the same result.
		for alike && n+8 <= size && (offset+n)%detsimPageSize != 0 && *page.list(offset + n) == before {
			if *list != before {
				detsimDropList(before)
				(*list).sharers++
				*page.list(offset + n) = *list
				detsimRecentAt(addr + n).word = 0
			}
			n += 8
		}
		addr, offset, size = addr+n, offset+n, size-n
	}
}

// checkWord checks an access against a word's list, drops the entries that can no longer
// matter, and adds the access.
//
//go:nosplit
func (t *detsimThread) checkWord(addr uintptr, list **detsimEntry, bytes uint8, kind detsimKind, origin detsimOrigin) {
	// An access of this epoch that covers this one leaves nothing to do: any access since
	// that could race with this one has raced with that.
	for e := *list; e != nil; e = e.next {
		if e.thread == t.detsimIdentity && e.epoch == t.epoch && kind&^e.kind == 0 && bytes&^e.bytes == 0 {
			t.remember(addr, e)
			return
		}
	}
	if *list != nil && (*list).sharers != 0 {
		detsimUnshare(list)
	}
	for *list != nil && (*list).kind == detsimReleased {
		list = &(*list).next
	}
	r := &detsimRun
	slot := &r.slots.slots[t.slot%detsimMaxSlots]
	slot.lastAccess = max(slot.lastAccess, t.epoch)
	readers := 0
	for link := list; *link != nil; {
		e := *link
		switch {
		case e.thread.owner.Host != t.owner.Host:
			link = &e.next
			continue
		case e.thread.owner.Boot != t.owner.Boot:
			e.bytes = 0
		case e.bytes&bytes == 0:
		case t.follows(e):
			if e.kind&^kind == 0 { // The new access makes those bytes of e redundant.
				e.bytes &^= bytes
			}
		case e.kind|kind == detsimPlain|detsimWrite && r.race[0].thread == nil:
			r.race[0], r.race[1], *r.found = detsimAccess{thread: t.detsimIdentity, origin: origin, kind: kind}, e.detsimAccess, true
		}
		if e.bytes != 0 && e.kind != detsimPlain|detsimWrite {
			readers++
			if readers >= detsimMaxReaders {
				e.bytes = 0
			}
		}
		if e.bytes != 0 {
			link = &e.next
			continue
		}
		*link = e.next
		e.recycle()
	}
	// A loop over bytes would otherwise give each word eight entries.
	e := *list
	if e != nil && e.thread == t.detsimIdentity && e.epoch == t.epoch && e.kind == kind && e.origin.lines() == origin.lines() {
		e.bytes |= bytes
	} else {
		e = detsimNewEntry()
		e.next, e.thread, e.origin, e.epoch, e.sharers, e.bytes, e.kind = *list, t.detsimIdentity, origin, t.epoch, 0, bytes, kind
		*list = e
	}
	detsimRecentAt(addr).word = 0
	t.remember(addr, e)
}
