package proof

// SideBySide is for the tests that need a book, which are outside the package.
var SideBySide = sideBySide
