// A chain of multiplies under go test. LINKS in the environment sets its length.
package chain

import (
	"os"
	"strconv"
	"testing"
)

var kept uint64 = 3

func BenchmarkChain(b *testing.B) {
	links, err := strconv.Atoi(os.Getenv("LINKS"))
	if err != nil {
		b.Fatal("LINKS is not set")
	}
	value := kept
	for n := 0; n < b.N; n++ {
		for i := 0; i < links; i++ {
			value = value*value + 1
		}
	}
	kept = value
}
