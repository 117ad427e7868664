package private

// Exists reports whether a data folder holds a Postgres. Unlike Attach, it creates nothing.
func Exists(dataDir string) (bool, error) {
	major, err := (&cluster{dir: dataDir}).major()
	return major != anyMajor, err
}
