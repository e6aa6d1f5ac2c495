package foreign

// The first is set by Go and read by assembly, which defines the second.
var set, defined int64

func init() { set = defined + 10 }

var _ = &defined

func read() int64
