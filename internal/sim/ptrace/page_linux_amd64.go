package ptrace

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sharedPage is memory that the tracer and every tracee have mapped. It holds the time and
// the code that reads it, since a program looks at the clock far too often to stop each time.
// Only one thread runs at once, so one page serves all.
type sharedPage struct {
	*pageLayout
	descriptor int
	// diversions maps the offset of each function in the vDSO to the stub that replaces it.
	diversions map[uintptr]uint32
}

// pageLayout must agree with the offsets in stubs_linux_amd64.s.
type pageLayout struct {
	clock Clock
	// scratch holds the arguments of a call that the tracer makes in a tracee.
	scratch [2*4096 - unsafe.Sizeof(Clock{})]byte
	// The code is in a page of its own, since writing beside code is slow.
	stubs [4096 / stubBytes][stubBytes]byte
}

const (
	pageAddress = 0x7000_0000 // in every tracee
	pageBytes   = unsafe.Sizeof(pageLayout{})
	// FreeReadings is how often a thread may read the clock before a reading is a system call.
	FreeReadings = 1000
)

// Clock is the time that a running thread sees, in nanoseconds. Each reading adds one.
type Clock struct {
	Wall, Monotonic int64
	Readings        int64
}

// Clock is to be set before a thread runs, and read afterwards.
func (tr *Tracer) Clock() *Clock { return &tr.page.clock }

// stubNames are the functions of the vDSO, in the order of StubCode. One more stub, the
// last, makes whatever system call its registers ask for.
var stubNames = []string{"clock_gettime", "gettimeofday", "time", "clock_getres", "getcpu", "getrandom"}

func stubAddress(i int) uintptr {
	return pageAddress + unsafe.Offsetof(pageLayout{}.stubs) + uintptr(i)*stubBytes
}

var thePage = sync.OnceValues(func() (page *sharedPage, err error) {
	page = new(sharedPage)
	if page.descriptor, err = unix.MemfdCreate("detsim-clock", unix.MFD_CLOEXEC); err != nil {
		return nil, err
	}
	if err := unix.Ftruncate(page.descriptor, int64(pageBytes)); err != nil {
		return nil, err
	}
	memory, err := unix.MmapPtr(page.descriptor, 0, nil, pageBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	page.pageLayout = (*pageLayout)(memory)
	for i, code := range StubCode {
		page.stubs[i] = *code
	}
	page.diversions, err = findDiversions()
	return page, err
})

// findDiversions reads this process's own vDSO, which is the same as a tracee's.
func findDiversions() (map[uintptr]uint32, error) {
	vector, err := unix.Auxv()
	i := slices.IndexFunc(vector, func(entry [2]uintptr) bool { return entry[0] == atVDSO })
	if i < 0 {
		return nil, err
	}
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	vdso, err := elf.NewFile(io.NewSectionReader(memory, int64(vector[i][1]), 1<<20))
	if err != nil {
		return nil, err
	}
	symbols, err := vdso.DynamicSymbols()
	diversions := map[uintptr]uint32{}
	for _, symbol := range symbols {
		if stub := slices.Index(stubNames, strings.TrimPrefix(symbol.Name, "__vdso_")); stub >= 0 {
			diversions[uintptr(symbol.Value)] = uint32(stubAddress(stub))
		}
	}
	return diversions, err
}

// divertVDSO makes each function of the tracee's vDSO jump to its stub.
func (t *Thread) divertVDSO(base uintptr) (err error) {
	for offset, stub := range t.tracer.page.diversions {
		jump := binary.LittleEndian.AppendUint32([]byte{0xb8}, stub) // MOVL $stub, AX
		jump = append(jump, 0xff, 0xe0, 0xcc)                        // JMP AX, and a byte to fill the word
		_, poked := unix.PtracePokeText(t.tid, base+offset, jump)
		err = errors.Join(err, poked)
	}
	return err
}

const scratchAddress = pageAddress + unsafe.Offsetof(pageLayout{}.scratch)

// lend copies value to the shared page, and returns its address in a tracee. The next value that
// is lent overwrites it.
func lend[T any](page *sharedPage, value T) uintptr {
	copy(page.scratch[:], bytesOf(&value))
	return scratchAddress
}

func (page *sharedPage) lendString(text string) uintptr {
	copy(page.scratch[:], text+"\x00")
	return scratchAddress
}

// lendFilter lends a struct sock_fprog, with the instructions after it.
func (page *sharedPage) lendFilter() uintptr {
	var program struct {
		length, address uintptr
		instructions    [64]unix.SockFilter
	}
	program.length = uintptr(copy(program.instructions[:], filter()))
	program.address = scratchAddress + unsafe.Offsetof(program.instructions)
	return lend(page, program)
}

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}
