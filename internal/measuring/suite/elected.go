package suite

import (
	"cmp"
	"maps"
	"slices"

	"github.com/digline/digline-go/record"
)

const (
	sourceIDKey        = "source_id"
	examinedThroughKey = "examined_through"
)

// Origin is what an election notes in a case's metadata.
type Origin struct {
	// SourceID is the application's name for the row.
	SourceID string
	// ExaminedThrough is the time of the newest candidate that there was. The review page leaves it empty.
	ExaminedThrough string
}

// Metadata gives the origin as a case holds it.
func (o Origin) Metadata() record.Object {
	if o.ExaminedThrough == "" {
		return record.Object{sourceIDKey: o.SourceID}
	}
	return record.Object{sourceIDKey: o.SourceID, examinedThroughKey: o.ExaminedThrough}
}

func originsIn(metadata record.Object) []Origin {
	source, hasSource := metadata[sourceIDKey].(string)
	through, hasTime := metadata[examinedThroughKey].(string)
	if !hasSource || !hasTime {
		return nil
	}
	return []Origin{{SourceID: source, ExaminedThrough: through}}
}

// ownMetadata leaves out the origin, in which two elections of one item differ.
func (c *Case) ownMetadata() record.Object {
	if c.Origins == nil {
		return c.Metadata
	}
	own := maps.Clone(c.Metadata)
	delete(own, sourceIDKey)
	delete(own, examinedThroughKey)
	return own
}

// fold takes in a second election of the same case, as a union merge leaves
// it. A retirement on either side holds.
func (c *Case) fold(other *Case) bool {
	if c.Origins == nil || other.Origins == nil || c.File != other.File || c.Digest() != other.Digest() {
		return false
	}
	c.Suspended = cmp.Or(c.Suspended, other.Suspended)
	if !slices.Contains(c.Origins, other.Origins[0]) {
		c.Origins = append(c.Origins, other.Origins[0])
	}
	return true
}
