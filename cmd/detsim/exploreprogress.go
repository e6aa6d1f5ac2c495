package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/existing"
)

// eraseLine takes a terminal's cursor back to the start of an empty line.
const eraseLine = "\r\x1b[K"

// newsDelay is the longest that news waits to be shown.
const newsDelay = 20 * time.Millisecond

// console shows the tests' news: each failure at once and, on a terminal, a last line
// that says which test is running.
type console struct {
	out io.Writer
	// width returns a terminal's columns. It is nil if out is not one.
	width func() int

	mu      sync.Mutex
	showing string // the line of progress that is on the screen
	midLine bool   // other output has left a line unfinished
}

// Write prints above the line of progress.
func (c *console) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	if len(text) > 0 {
		c.midLine = !bytes.HasSuffix(text, []byte("\n"))
	}
	return c.out.Write(text)
}

func (c *console) erase() {
	if c.showing != "" {
		_, _ = io.WriteString(c.out, eraseLine)
	}
	c.showing = ""
}

// show replaces the line of progress.
func (c *console) show(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if line == c.showing {
		return
	}
	c.erase()
	if c.width != nil && !c.midLine && line != "" {
		runes := []rune(line) // A line that wraps cannot be erased.
		_, _ = io.WriteString(c.out, string(runes[:max(0, min(len(runes), c.width()-1))]))
		c.showing = line
	}
}

// follow shows what the tests append to a file, until stop is called.
func (c *console) follow(file io.Reader) (stop func()) {
	quit := make(chan struct{})
	var follower sync.WaitGroup
	follower.Go(func() {
		start, doing, feed := time.Now(), "building", newsFeed{file: bufio.NewReader(file)}
		for ticks := time.Tick(newsDelay); ; {
			select {
			case <-quit:
				c.show("")
				return
			case <-ticks:
			}
			for _, n := range feed.read() {
				if n.Failure != "" {
					_, _ = fmt.Fprintf(c, "detsim: %s %s: %s\n", n.Package, n.Test, n.Failure)
				}
				doing = fmt.Sprintf("%s, %s, %d failed (%s)", n.Test, report.Counted(n.Seeds, "seed"), n.Failed, n.Package)
			}
			c.show(fmt.Sprintf("%v: %s", time.Since(start).Round(time.Second), doing))
		}
	})
	return func() {
		close(quit)
		follower.Wait()
	}
}

// newsFeed reads a file that is still being written.
type newsFeed struct {
	file    *bufio.Reader
	partial []byte
}

// read returns the news that has been completed since the last call.
func (f *newsFeed) read() (all []existing.News) {
	for {
		text, err := f.file.ReadBytes('\n')
		f.partial = append(f.partial, text...)
		if err != nil {
			return all
		}
		var n existing.News
		if json.Unmarshal(f.partial, &n) == nil {
			all = append(all, n)
		}
		f.partial = nil
	}
}
