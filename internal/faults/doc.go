// Package faults holds the tests that take several processes, signals or
// drivers to produce a fault. Each child process is a user's program in small.
package faults
