// Package policy holds cordon's decisions: what becomes of a record, a letter
// or a partition, given the facts. It does no I/O, reads no clock, starts no
// goroutine and imports nothing else of cordon.
package policy
