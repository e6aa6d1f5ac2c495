package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var (
	routeInSource = regexp.MustCompile(`"([A-Z]+) (/[^" ]*)"`)
	wildcard      = regexp.MustCompile(`\{\w+(\.\.\.)?\}`)
	// parametersInRefusal matches raftkv's answer to a parameter that it does not know.
	parametersInRefusal = regexp.MustCompile(`this request takes \[(.*)\]`)
)

// routes returns those of the patterns in raftkv's source that a running node
// serves, with their query parameters and the fields of their JSON answers.
func (t tree) routes(raftkv string) (features []string, err error) {
	address, stop, err := startNode(raftkv, filepath.Join(t.scratch, "data"))
	if err != nil {
		return nil, err
	}
	defer stop()
	files, err := filepath.Glob(filepath.Join(t.root, "cmd", "raftkv", "*.go"))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		source, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for _, match := range routeInSource.FindAllStringSubmatch(string(source), -1) {
			found, err := routeFeatures(address, match[1], match[2])
			if err != nil {
				return nil, err
			}
			features = append(features, found...)
		}
	}
	return features, nil
}

// routeFeatures sends a parameter that no route knows, so the request changes nothing.
func routeFeatures(address, method, pattern string) ([]string, error) {
	request, err := http.NewRequest(method, "http://"+address+wildcard.ReplaceAllString(pattern, "1")+"?no-such-parameter", nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusMethodNotAllowed {
		return nil, err
	}
	route := "raftkv " + method + " " + wildcard.ReplaceAllString(pattern, "{$1}")
	features := []string{route}
	if match := parametersInRefusal.FindSubmatch(body); match != nil {
		for parameter := range strings.FieldsSeq(string(match[1])) {
			features = append(features, route+" ?"+strings.Trim(parameter, `"`))
		}
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) == nil {
		for field := range fields {
			features = append(features, route+" answers "+field)
		}
	}
	return features, nil
}

// startNode runs a cluster of one on loopback, and returns its HTTP address.
func startNode(raftkv, dir string) (address string, stop func(), err error) {
	addresses, err := freeAddresses(2)
	if err != nil {
		return "", nil, err
	}
	cmd := exec.Command(raftkv, "serve", "-dir", dir, "-member", "1="+strings.Join(addresses, ","))
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", nil, err
	}
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	// A node prints a line once it listens.
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		stop()
		return "", nil, fmt.Errorf("raftkv did not start: %s", &stderr)
	}
	return addresses[0], stop, nil
}

func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}
