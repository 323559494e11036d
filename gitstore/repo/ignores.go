package repo

// Ignores reports whether `git add` would refuse a file, whether or not it exists.
func (r *Repo) Ignores(file string) (bool, error) {
	err := r.refuseIgnored([]string{file})
	if err != nil && err.Error() == ignoredError(file).Error() {
		return true, nil
	}
	return false, err
}
