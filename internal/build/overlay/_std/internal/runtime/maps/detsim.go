package maps

import (
	"internal/abi"
	"internal/runtime/sys"
	"unsafe"
)

// With one hash seed for all maps, a map's layout follows from the operations
// on it, unless its keys hold addresses. A map of one group fills its slots in
// order whatever the keys. Larger maps with such keys keep a log of them, which
// a simulated goroutine ranges over instead.

// DetsimOrder returns where a range starts, if the caller is simulated.
var DetsimOrder func() (uint64, bool)

const (
	detsimSeed    = 0x2545f491
	detsimFromLog = -2 // in Iter.dirIdx
)

// detsimLog lists keys as they were inserted. A deleted key stays until the
// next compaction, so a key may be mentioned twice. Iterators share the log,
// whose filled part never changes.
type detsimLog struct {
	keys     unsafe.Pointer
	len, cap uintptr
	// unfindable says that a key holds a NaN, and so cannot be looked up.
	unfindable bool
}

func (l *detsimLog) at(typ *abi.MapType, i uintptr) unsafe.Pointer {
	return unsafe.Add(l.keys, i*typ.Key.Size_)
}

func (l *detsimLog) add(typ *abi.MapType, key unsafe.Pointer) {
	typedmemmove(typ.Key, l.at(typ, l.len), key)
	l.len++
	l.unfindable = l.unfindable || typ.NeedKeyUpdate() && !typ.Key.Equal(key, key)
}

func detsimNewLog(typ *abi.MapType, n uintptr) *detsimLog {
	l := new(detsimLog)
	l.cap = 2*n + abi.MapGroupSlots
	l.keys = newarray(typ.Key, int(l.cap))
	return l
}

// compact returns a log with each of m's keys once, and room for more.
func (l *detsimLog) compact(typ *abi.MapType, m *Map) *detsimLog {
	size := uintptr(1)
	for size <= 2*l.len {
		size <<= 1
	}
	seen, live := make([]unsafe.Pointer, size), make([]bool, l.len)
	for i := l.len; i > 0; i-- {
		slot, _, ok := m.getWithKey(typ, l.at(typ, i-1))
		if !ok {
			continue
		}
		h := uintptr(uint64(uintptr(slot))*0x9e3779b97f4a7c15>>32) & (size - 1)
		for seen[h] != nil && seen[h] != slot {
			h = (h + 1) & (size - 1)
		}
		live[i-1], seen[h] = seen[h] == nil, slot
	}
	compacted := detsimNewLog(typ, uintptr(m.used))
	compacted.unfindable = l.unfindable
	for i := range l.len {
		if live[i] {
			compacted.add(typ, l.at(typ, i))
		}
	}
	return compacted
}

func detsimHoldsAddress(t *abi.Type) bool {
	switch {
	case !t.Pointers() || t.Kind() == abi.String:
		return false
	case t.Kind() == abi.Array:
		return detsimHoldsAddress(t.ArrayType().Elem)
	case t.Kind() == abi.Struct:
		for _, f := range t.StructType().Fields {
			if detsimHoldsAddress(f.Typ) {
				return true
			}
		}
		return false
	}
	return true
}

func (m *Map) detsimLogs(typ *abi.MapType) bool {
	return m != nil && (m.dirLen > 0 || m.used == abi.MapGroupSlots) && detsimHoldsAddress(typ.Key)
}

// detsimState is what an assignment may replace.
type detsimState struct {
	used  uint64
	group groupReference
	log   *detsimLog
}

func (m *Map) detsimState() detsimState {
	if m.dirLen == 0 {
		return detsimState{used: m.used, group: groupReference{m.dirPtr}}
	}
	return detsimState{used: m.used, log: m.directoryAt(0).detsimLog}
}

func (m *Map) detsimAssignedPointer(typ *abi.MapType, before detsimState, key unsafe.Pointer) {
	m.detsimAssigned(typ, before, abi.NoEscape(unsafe.Pointer(&key)))
}

func (m *Map) detsimAssigned(typ *abi.MapType, before detsimState, key unsafe.Pointer) {
	if m.dirLen == 0 {
		return
	}
	log := before.log
	if log == nil || before.used == 0 {
		log = detsimNewLog(typ, uintptr(before.used))
	}
	for i := uintptr(0); before.group.data != nil && i < abi.MapGroupSlots; i++ {
		slot := before.group.key(typ, i)
		if typ.IndirectKey() {
			slot = *(*unsafe.Pointer)(slot)
		}
		log.add(typ, slot)
	}
	if m.used > before.used {
		if log.len == log.cap {
			log = log.compact(typ, m)
		}
		log.add(typ, key)
	}
	m.directoryAt(0).detsimLog = log
}

func (m *Map) Clone(typ *abi.MapType) *Map {
	clone := m.detsimRealClone(typ)
	if m.dirLen > 0 && m.directoryAt(0).detsimLog != nil {
		clone.directoryAt(0).detsimLog = m.directoryAt(0).detsimLog.compact(typ, m)
	}
	return clone
}

func (it *Iter) detsimInit() {
	if DetsimOrder == nil {
		return
	}
	start, simulated := DetsimOrder()
	if !simulated {
		return
	}
	it.entryOffset, it.dirOffset = start&0xffffffff, start>>32
	m := it.m
	if m.dirLen == 0 || m.directoryAt(0).detsimLog == nil {
		return
	}
	log := m.directoryAt(0).detsimLog
	if uint64(log.len) > 2*m.used {
		log = log.compact(it.typ, m)
		m.directoryAt(0).detsimLog = log
	}
	if log.unfindable {
		return
	}
	// An odd stride through a power of two comes to each index once, and does not
	// dwell on a stretch of deleted keys. Keys that are added during the range are
	// produced if they land on an index that is still to come.
	it.dirIdx, it.group.data, it.clearSeq = detsimFromLog, unsafe.Pointer(log), m.used
	it.globalDepth = uint8(sys.Len64(uint64(log.len)))
}

func (it *Iter) detsimNext() {
	log, size := (*detsimLog)(it.group.data), uint64(1)<<it.globalDepth
	for it.entryIdx < size {
		i := uintptr((it.entryOffset + it.entryIdx*(it.dirOffset|1)) % size)
		it.entryIdx++
		if i >= log.len {
			continue
		}
		key, elem, ok := it.m.getWithKey(it.typ, log.at(it.typ, i))
		// Unless the log has had just the map's keys all along, it may mention one twice.
		if ok && (uint64(log.len) == it.clearSeq || it.detsimFirstMention(key)) {
			it.key, it.elem = key, elem
			return
		}
	}
	it.key, it.elem = nil, nil
}

// detsimFirstMention keeps the keys produced so far in a map, for which the
// iterator's table has room.
func (it *Iter) detsimFirstMention(key unsafe.Pointer) bool {
	if it.tab == nil {
		it.tab = (*table)(unsafe.Pointer(NewEmptyMap()))
	}
	seen := (*Map)(unsafe.Pointer(it.tab))
	before := seen.used
	seen.PutSlot(it.typ, key)
	return seen.used > before
}
