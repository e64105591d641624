// Package quorum tests quorum_gate on real clusters of each product.
package quorum
