package repeats

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"
)

//go:noinline
func use[T any](T) {}

// inTurn runs second well after first, with nothing to order them.
func inTurn(first, second func()) {
	var wg sync.WaitGroup
	wg.Go(first)
	wg.Go(func() { time.Sleep(time.Second); second() })
	wg.Wait()
}

func TestRaceAfterRelease(*testing.T) {
	x, c := 0, make(chan int, 1)
	inTurn(func() { x = 1; c <- 1; x = 2 }, func() { <-c; use(x) })
}

func TestRaceWriteAfterRead(*testing.T) {
	x := 0
	inTurn(func() { use(x); x = 1 }, func() { use(x) })
}

func TestRaceOtherByte(*testing.T) {
	b := new([8]byte)
	inTurn(func() { b[0] = 1; b[1] = 1 }, func() { use(b[1]) })
}

func TestRaceRestOfRange(*testing.T) {
	s := new([3]int)
	inTurn(func() { s[0] = 1; use(s); *s = [3]int{1, 2, 3} }, func() { use(s[2]) })
}

// The simulator's own work for a system call must order nothing.
func TestRaceThroughFiles(*testing.T) {
	x := 0
	look := func() { _, _ = os.Stat("."); time.Sleep(time.Millisecond) }
	inTurn(func() { x = 1; look() }, func() { look(); use(x) })
}

// Nor must it be taken for the program's.
func TestOrderedRequests(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 5000)) }))
	defer server.Close()
	get := func() {
		response, err := server.Client().Get(server.URL)
		if err != nil {
			t.Error(err)
			return
		}
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
	}
	inTurn(get, get)
}
