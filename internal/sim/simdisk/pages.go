package simdisk

import "slices"

const pageSize = 4096

type page [pageSize]byte

// pages is a sparse array of bytes, which grows without copying them. A page
// that is nil or beyond the table holds zeros, as does all that lies past size.
type pages struct {
	table []*page
	size  int64
}

func (p *pages) at(off int64) *page {
	if i := off / pageSize; i < int64(len(p.table)) {
		return p.table[i]
	}
	return nil
}

func (p *pages) read(b []byte, off int64) {
	for len(b) > 0 {
		n := min(len(b), int(pageSize-off%pageSize))
		if pg := p.at(off); pg != nil {
			copy(b, pg[off%pageSize:])
		} else {
			clear(b[:n])
		}
		b, off = b[n:], off+int64(n)
	}
}

// slice copies out those of the n bytes at off that exist.
func (p *pages) slice(off, n int64) []byte {
	if off >= p.size {
		return nil
	}
	b := make([]byte, min(n, p.size-off))
	p.read(b, off)
	return b
}

func (p *pages) write(b []byte, off int64) {
	for len(b) > 0 {
		i := int(off / pageSize)
		if p.at(off) == nil {
			p.extendTable(i + 1)
			p.table[i] = new(page)
		}
		n := copy(p.table[i][off%pageSize:], b)
		b, off = b[n:], off+int64(n)
		p.size = max(p.size, off)
	}
}

func (p *pages) extendTable(n int) {
	if missing := n - len(p.table); missing > 0 {
		p.table = append(p.table, make([]*page, missing)...)
	}
}

// resize sets the size, in either direction.
func (p *pages) resize(size int64) {
	if size < p.size {
		if pg := p.at(size); pg != nil {
			clear(pg[size%pageSize:])
		}
		kept := min(len(p.table), int((size+pageSize-1)/pageSize))
		p.table = slices.Delete(p.table, kept, len(p.table))
	}
	p.size = size
}

// tail returns the pages that a resize would cut into or off, for restore.
func (p *pages) tail(size int64) []*page {
	first := int(size / pageSize)
	if size >= p.size || first >= len(p.table) {
		return nil
	}
	cut := slices.Clone(p.table[first:])
	if cut[0] != nil {
		cut[0] = new(*cut[0])
	}
	return cut
}

// restore undoes the resize from oldSize that removed cut.
func (p *pages) restore(cut []*page, oldSize int64) {
	if cut == nil {
		p.resize(oldSize)
		return
	}
	first := int(p.size / pageSize)
	p.extendTable(first)
	p.table, p.size = append(p.table[:first], cut...), oldSize
}
