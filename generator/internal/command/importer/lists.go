package importer

import (
	"slices"

	"github.com/prowgrid/prowgrid/internal/lists"
)

func flatMap[T, U any](items []T, expand func(T) []U) []U {
	return slices.Concat(lists.Map(items, expand)...)
}

// distinct lists each key once.
func distinct[T any, K comparable](items []T, key func(T) K) []K {
	return lists.Map(lists.GroupBy(items, key), func(group []T) K { return key(group[0]) })
}

func itself[T any](item T) T { return item }

// byFrequency lists each item once, the commonest first.
func byFrequency[T comparable](items []T) []T {
	groups := lists.GroupBy(items, itself)
	slices.SortStableFunc(groups, func(a, b []T) int { return len(b) - len(a) })
	return lists.Map(groups, func(group []T) T { return group[0] })
}
