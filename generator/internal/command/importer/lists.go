package importer

import "slices"

func mapSlice[T, U any](items []T, change func(T) U) []U {
	changed := make([]U, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func flatMap[T, U any](items []T, expand func(T) []U) []U {
	return slices.Concat(mapSlice(items, expand)...)
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// groupBy keeps the order in which the keys first appear, as does all of this package, so that import always writes the same spec.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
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

// distinct lists each key once.
func distinct[T any, K comparable](items []T, key func(T) K) []K {
	return mapSlice(groupBy(items, key), func(group []T) K { return key(group[0]) })
}

func itself[T any](item T) T { return item }

// byFrequency lists each item once, the commonest first.
func byFrequency[T comparable](items []T) []T {
	groups := groupBy(items, itself)
	slices.SortStableFunc(groups, func(a, b []T) int { return len(b) - len(a) })
	return mapSlice(groups, func(group []T) T { return group[0] })
}
