package repo

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

const (
	maxDeltaDepth = 10_000 // git writes at most 4,095; more is a cycle
	packBlock     = 4096
)

// pack reads a pack with go-git's index, scanner and delta codecs. Its Packfile
// would do as well, but hashes every delta base, which makes a long history too slow.
type pack struct {
	indexPath string
	file      *os.File // stays readable when git repacks
	index     *idxfile.MemoryIndex
	scanners  sync.Pool        // of *packfile.Scanner, which serves one goroutine at a time
	recent    *cache.BufferLRU // by offset: an object's content, then a byte for its kind
	blocks    *cache.BufferLRU // the file's bytes, by offset
}

func openPack(indexPath string) (*pack, error) {
	index, err := os.Open(indexPath)
	if err != nil {
		return nil, err
	}
	defer index.Close()
	const room = 8 * cache.MiByte
	p := &pack{indexPath: indexPath, index: idxfile.NewMemoryIndex()}
	p.recent, p.blocks = cache.NewBufferLRU(room), cache.NewBufferLRU(room)
	if err := idxfile.NewDecoder(bufio.NewReader(index)).Decode(p.index); err != nil {
		return nil, err
	}
	p.scanners.New = func() any { return packfile.NewScanner(&packCursor{pack: p}) }
	p.file, err = os.Open(strings.TrimSuffix(indexPath, "idx") + "pack")
	return p, err
}

// packCursor reads a pack through its cache of blocks, since a scanner drops its own buffer at every object.
type packCursor struct {
	pack *pack
	at   int64
}

func (c *packCursor) Seek(offset int64, whence int) (int64, error) {
	if whence == io.SeekStart { // a scanner's only other seek asks where it is
		c.at = offset
	}
	return c.at, nil
}

func (c *packCursor) Read(buffer []byte) (int, error) {
	skip := c.at % packBlock
	block, ok := c.pack.blocks.Get(c.at - skip)
	if !ok {
		block = make([]byte, packBlock)
		n, err := c.pack.file.ReadAt(block, c.at-skip)
		if n == 0 {
			return 0, err
		}
		block = block[:n]
		c.pack.blocks.Put(c.at-skip, block)
	}
	if skip < 0 || skip >= int64(len(block)) {
		return 0, io.EOF
	}
	n := copy(buffer, block[skip:])
	c.at += int64(n)
	return n, nil
}

// find returns an object's offset, or 0.
func (p *pack) find(id oid) int64 {
	offset, _ := p.index.FindOffset(id.hash())
	return offset
}

func (p *pack) read(offset int64, depth int) (found rawObject, err error) {
	if kept, ok := p.recent.Get(offset); ok {
		return rawObject{plumbing.ObjectType(kept[len(kept)-1]), kept[:len(kept)-1]}, nil
	}
	header, data, err := p.inflate(offset)
	switch {
	case err != nil:
	case offset <= 0 || depth > maxDeltaDepth:
		err = errDamagedObject
	case header.Type == plumbing.OFSDeltaObject:
		found, err = p.read(header.OffsetReference, depth+1)
	case header.Type == plumbing.REFDeltaObject:
		found, err = p.read(p.find(oidOf(header.Reference)), depth+1)
	default:
		found = rawObject{header.Type, data}
	}
	if err == nil && header.Type.IsDelta() {
		found.data, err = packfile.PatchDelta(found.data, data)
	}
	if err == nil {
		p.recent.Put(offset, append(found.data, byte(found.kind)))
	}
	return found, err
}

// inflate returns the object or the delta at an offset.
func (p *pack) inflate(offset int64) (*packfile.ObjectHeader, []byte, error) {
	scanner := p.scanners.Get().(*packfile.Scanner)
	defer p.scanners.Put(scanner)
	header, err := scanner.SeekObjectHeader(offset)
	if err != nil {
		return nil, nil, err
	}
	var data bytes.Buffer
	_, _, err = scanner.NextObject(&data)
	return header, data.Bytes(), err
}

// open streams an object, unless it is a delta: that is put together in memory, at the first read.
func (p *pack) open(offset int64) (content, error) {
	scanner := packfile.NewScanner(io.NewSectionReader(p.file, 0, math.MaxInt64))
	header, err := scanner.SeekObjectHeader(offset)
	if err != nil {
		return content{}, err
	}
	stream, err := scanner.ReadObject()
	if err != nil || !header.Type.IsDelta() {
		return content{stream, header.Length}, err
	}
	defer stream.Close()
	// A delta opens with the sizes of its base and of its result.
	sizes := bufio.NewReaderSize(stream, 2*binary.MaxVarintLen64)
	_, errBase := binary.ReadUvarint(sizes)
	size, errSize := binary.ReadUvarint(sizes)
	return lazyContent(int64(size), func() (rawObject, error) { return p.read(offset, 0) }), cmp.Or(errBase, errSize)
}

func (p *pack) withPrefix(prefix string) (ids []oid, err error) {
	entries, err := p.index.Entries()
	for err == nil {
		var e *idxfile.Entry
		e, err = entries.Next()
		if err == nil && strings.HasPrefix(e.Hash.String(), prefix) {
			ids = append(ids, oidOf(e.Hash))
		}
	}
	if errors.Is(err, io.EOF) {
		return ids, nil
	}
	return nil, err
}
