package web

import (
	"net/http"
	"strconv"
)

// perPage keeps a page small whatever the size of the run.
const perPage = 50

// paged is the part of a list that a request asks for.
type paged[T any] struct {
	Items []T
	// First and Last count from 1.
	First, Last, Total int
	// Previous and Next are empty at the ends.
	Previous, Next string
}

// paginate reads the page's number from the query's key, which is also the id of the list's element.
func paginate[T any](r *http.Request, key string, all []T, size int) paged[T] {
	pages := max((len(all)+size-1)/size, 1)
	number := min(max(numberIn(r, key), 1), pages)
	start := (number - 1) * size
	end := min(start+size, len(all))
	link := func(to int) string {
		if to < 1 || to > pages {
			return ""
		}
		query := r.URL.Query()
		query.Set(key, strconv.Itoa(to))
		return "?" + query.Encode() + "#" + key
	}
	return paged[T]{all[start:end], start + 1, end, len(all), link(number - 1), link(number + 1)}
}

// numberIn is zero when the request has no number under key.
func numberIn(r *http.Request, key string) int {
	number, _ := strconv.Atoi(r.FormValue(key))
	return number
}
