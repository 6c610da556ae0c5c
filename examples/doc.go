// Package examples tests the example consumers against the product. Run it with ./run-tests.
package examples
