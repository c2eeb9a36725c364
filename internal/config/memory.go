package config

import (
	"fmt"
	"slices"
)

// baseBytes is what a process needs whatever its buffers. Most of it is the state's cache and write buffers.
const baseBytes Bytes = 48 << 20

// A buffer is a flag that sizes memory.
type buffer struct {
	run  *Run
	flag string
	size *Bytes
	// copies is how many times its size it takes, with what is decoded from it and the collector's slack.
	copies Bytes
	// least is as far as its default shrinks.
	least Bytes
}

// FitMemory shrinks the buffers that were left at their defaults, all by one share, until the process fits in limit.
// It returns the pipelines that it changed, or an error if that is not enough.
func FitMemory(runs []*Run, limit Bytes) ([]*Run, error) {
	var buffers []buffer
	for _, r := range runs {
		buffers = append(buffers, buffer{r, "max-buffer-bytes", &r.MaxBufferBytes, 4, 1 << 20},
			buffer{r, "max-decompressed-bytes", &r.MaxDecompressedBytes, 1, 8 << 20})
	}
	needed, spare := baseBytes, Bytes(0)
	for i := range buffers {
		b := &buffers[i]
		if _, set := b.run.origin.lines[b.flag]; set {
			b.least = *b.size
		}
		needed += b.copies * b.least
		spare += b.copies * (*b.size - b.least)
	}
	if needed > limit {
		return nil, fmt.Errorf("the memory limit is %v, from GOMEMLIMIT or nine tenths of the container's, but cordon needs %v: "+
			"%v, and for each pipeline four times --max-buffer-bytes and once --max-decompressed-bytes; raise the limit, or lower those", limit, needed, baseBytes)
	}
	if needed+spare <= limit {
		return nil, nil
	}
	var shrunk []*Run
	for _, b := range buffers {
		if *b.size > b.least {
			*b.size = b.least + Bytes(float64(*b.size-b.least)*float64(limit-needed)/float64(spare))
			shrunk = append(shrunk, b.run)
		}
	}
	return slices.Compact(shrunk), nil
}
