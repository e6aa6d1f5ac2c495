//go:build linux && (amd64 || arm64)

package simtest_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
)

func TestProcessAnswersTheTestOverHTTP(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		t.Process("web", func() {
			http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "hello ", r.URL.Path) })
			panic(http.ListenAndServe(":80", nil))
		})
		time.Sleep(time.Second)
		response, err := http.Get("http://web/world")
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, "hello /world", string(body))
	}, calm...)
}
