package enforce

// trigger is what differs between checking a commit, a push and a pull request.
type trigger struct {
	// subject names the files that are checked.
	subject string
	// setAside tells how to make the working tree equal to them.
	setAside string
	// staged says that they are the index, to which the user can still add.
	staged bool
	// local says that whoever reads the result has this clone's journals.
	local bool

	// wholeTree also checks what the change leaves alone, as far as that takes no call.
	wholeTree bool
	// alwaysRuns runs any suite that has no run. Otherwise only `hook = "run"` does, and an election needs none.
	alwaysRuns bool
	// replaysUnasked makes a run from recordings alone where nothing may be spent.
	replaysUnasked bool
	// checksPromotions takes a baseline that the change promotes for a claim, not for a run,
	// and trusts recordings from elsewhere only on the base's word.
	checksPromotions bool
	// keepsGains asks for a promotion of what passes and no baseline protects.
	keepsGains bool
}

var (
	onCommit = trigger{
		subject:        "the staged files",
		setAside:       "first stage that too, or set it aside with `git stash push --keep-index --include-untracked`",
		staged:         true,
		local:          true,
		replaysUnasked: true,
	}
	onPush = trigger{
		subject: "the pushed commit",
		setAside: "first check that commit out, and set other work aside " +
			"with `git stash push --include-untracked`",
		local:          true,
		replaysUnasked: true,
	}
	onPullRequest = trigger{
		subject:          "HEAD",
		setAside:         "first commit that, or set it aside with `git stash push --include-untracked`",
		wholeTree:        true,
		alwaysRuns:       true,
		checksPromotions: true,
		keepsGains:       true,
	}
)
