// Package lists has what package slices lacks. Items keep their order, so that the same input gives the same output.
package lists

import "slices"

// Map gives what each item changes to.
func Map[T, U any](items []T, change func(T) U) []U {
	changed := make([]U, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

// Filter gives a new list of the items to keep.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// All is also true of no items.
func All[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// AppendNew adds the items that the list lacks. It is for short lists.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// GroupBy gathers the items that have one key, in the order in which the keys first appear.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, known := index[k]; !known {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}
