// Ticket hands out numbered tickets over HTTP, and never the same one twice.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"os"
	"strconv"
	"sync"
)

func main() {
	listen := flag.String("listen", "localhost:8080", "the address to serve on")
	flag.Parse()
	var mu sync.Mutex
	http.HandleFunc("POST /ticket", func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		ticket, err := next()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		fmt.Fprint(w, ticket)
	})
	log.Fatal(http.ListenAndServe(*listen, nil))
}

// next returns a new ticket, which is saved unless there is an error.
func next() (int, error) {
	text, err := os.ReadFile("last")
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte("0")
	} else if err != nil {
		return 0, err
	}
	last, err := strconv.Atoi(string(text))
	if err != nil {
		return 0, err
	}
	return last + 1, save(last + 1)
}

// save replaces the file in one step, so that a crash cannot leave half of it.
func save(ticket int) error {
	if err := os.WriteFile("last.tmp", []byte(strconv.Itoa(ticket)), 0o666); err != nil {
		return err
	}
	if err := fsync("last.tmp"); err != nil {
		return err
	}
	if err := os.Rename("last.tmp", "last"); err != nil {
		return err
	}
	return fsync(".")
}

func fsync(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
