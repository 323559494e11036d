package repo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

const usesRemote = "a remote"

// RemoteURL is where a remote is fetched from or, with push, pushed to.
func (r *Repo) RemoteURL(name string, push bool) (string, error) {
	args := []string{"remote", "get-url"}
	if push {
		args = append(args, "--push")
	}
	return r.ask(usesRemote, append(args, "--", name)...)
}

// Folders is a tree of two levels: blobs by name, in folders by name.
type Folders map[string]map[string]ID

// RemoteRef is a ref of a remote whose commit has no parent, so that what is taken out leaves no history.
// Its objects pass through a temporary folder, and never enter the repository. Git does the transport.
type RemoteRef struct {
	// Unattended makes git fail rather than ask for a password.
	Unattended bool

	url, name string
	dir       string
	scratch   *Repo
	writer    *filesystem.Storage
}

// OpenRemoteRef contacts nothing yet. The result must be closed.
func (r *Repo) OpenRemoteRef(url, name string) (*RemoteRef, error) {
	if r.format.hash != sha1Kind {
		return nil, errors.New("go-git cannot write the objects of a SHA-256 repository")
	}
	dir, err := os.MkdirTemp("", "digline-ref-")
	if err != nil {
		return nil, err
	}
	objects := filepath.Join(dir, "objects")
	variables := map[string]string{"GIT_OBJECT_DIRECTORY": objects, "GIT_COMMON_DIR": r.commonDir}
	scratch, errLoad := load(r.top, r.gitDir, func(name string) string { return variables[name] })
	// Git insists on finding the objects of the repository's own refs.
	err = errors.Join(errLoad,
		os.MkdirAll(filepath.Join(objects, "info"), 0o700),
		os.WriteFile(filepath.Join(objects, "info", "alternates"), []byte(r.objects.dir+"\n"), 0o600))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	scratch.location = append(slices.Clone(r.location), "GIT_OBJECT_DIRECTORY="+objects)
	writer := filesystem.NewStorage(osfs.New(dir), cache.NewObjectLRU(0))
	return &RemoteRef{url: url, name: name, dir: dir, scratch: scratch, writer: writer}, nil
}

// Close removes the temporary folder.
func (f *RemoteRef) Close() error {
	return errors.Join(f.scratch.Close(), f.writer.Close(), os.RemoveAll(f.dir))
}

func (f *RemoteRef) git(ctx context.Context, args ...string) (string, error) {
	noUpkeep := []string{"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "fetch.writeCommitGraph=false"}
	call := gitCall{because: usesRemote, args: append(noUpkeep, args...)}
	if f.Unattended {
		call.env = []string{
			"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS=false",
		}
	}
	return f.scratch.git(ctx, call)
}

// Tip is "" where the remote has no such ref.
func (f *RemoteRef) Tip(ctx context.Context) (ID, error) {
	listed, err := f.git(ctx, "ls-remote", "--", f.url, f.name)
	for line := range strings.Lines(listed) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); name == f.name {
			return sha1Kind.parse(id)
		}
	}
	return "", err
}

// ErrMoved says that someone else changed the ref meanwhile.
var ErrMoved = errors.New("the ref was changed by someone else meanwhile")

// explain gives ErrMoved for a failure that may have come from a change of the ref.
func (f *RemoteRef) explain(ctx context.Context, failure error, expected ID) error {
	if failure == nil {
		return nil
	}
	now, err := f.Tip(ctx)
	// The winner of a race may still hold the ref's lock.
	if err == nil && (now != expected || strings.Contains(failure.Error(), "cannot lock ref")) {
		return fmt.Errorf("%w: %w", ErrMoved, failure)
	}
	return failure
}

// Fetch reads the ref, which must still be at tip. It leaves out all that is no file in a folder.
func (f *RemoteRef) Fetch(ctx context.Context, tip ID) (Folders, error) {
	folders := Folders{}
	if tip == "" {
		return folders, nil
	}
	_, err := f.git(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--", f.url, string(tip))
	if err != nil {
		return nil, f.explain(ctx, err, tip)
	}
	var commit object.Commit
	if err := f.scratch.objects.use(tip, plumbing.CommitObject, commit.Decode); err != nil {
		return nil, err
	}
	top, err := f.scratch.tree(idOf(commit.TreeHash))
	for _, folder := range top {
		if folder.mode != modeFolder {
			continue
		}
		entries, err := f.scratch.tree(folder.id)
		if err != nil {
			return nil, err
		}
		files := map[string]ID{}
		for _, entry := range entries {
			if entry.mode == ModeRegular {
				files[entry.name] = entry.id
			}
		}
		folders[folder.bareName()] = files
	}
	return folders, err
}

// Blob reads a file that was fetched, unless it is larger than limit: then it gives nil.
func (f *RemoteRef) Blob(id ID, limit int64) ([]byte, error) {
	blob, err := f.scratch.objects.openBlob(id)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	if blob.size > limit {
		return nil, nil
	}
	return blob.readAll()
}

// WriteBlob stores a file for Replace.
func (f *RemoteRef) WriteBlob(data []byte) (ID, error) {
	hash, err := f.save(func(blob plumbing.EncodedObject) error {
		blob.SetType(plumbing.BlobObject)
		_, err := blob.(*plumbing.MemoryObject).Write(data)
		return err
	})
	return idOf(hash), err
}

func (f *RemoteRef) save(encode func(plumbing.EncodedObject) error) (plumbing.Hash, error) {
	encoded := &plumbing.MemoryObject{}
	if err := encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return f.writer.SetEncodedObject(encoded)
}

// Replace makes the ref hold exactly these folders if it is still at tip. With none, it deletes the ref.
func (f *RemoteRef) Replace(ctx context.Context, tip ID, folders Folders, message string) (err error) {
	var next ID
	if len(folders) > 0 {
		next, err = f.writeCommit(folders, message)
		if err != nil {
			return err
		}
	}
	// The pre-push hook is for branches.
	_, err = f.git(ctx, "push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
		"--force-with-lease="+f.name+":"+string(tip), "--", f.url, string(next)+":"+f.name)
	return f.explain(ctx, err, tip)
}

func (f *RemoteRef) writeCommit(folders Folders, message string) (ID, error) {
	var top object.Tree
	for name, files := range folders {
		var tree object.Tree
		for _, file := range slices.Sorted(maps.Keys(files)) {
			entry := object.TreeEntry{Name: file, Mode: filemode.Regular, Hash: files[file].hash()}
			tree.Entries = append(tree.Entries, entry)
		}
		hash, err := f.save(tree.Encode)
		if err != nil {
			return "", err
		}
		top.Entries = append(top.Entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash})
	}
	slices.SortFunc(top.Entries, func(a, b object.TreeEntry) int { return strings.Compare(a.Name+"/", b.Name+"/") })
	tree, err := f.save(top.Encode)
	if err != nil {
		return "", err
	}
	by := object.Signature{Name: "digline", Email: "digline@example.invalid", When: time.Now()}
	commit := object.Commit{Author: by, Committer: by, Message: message + "\n", TreeHash: tree}
	hash, err := f.save(commit.Encode)
	return idOf(hash), err
}
