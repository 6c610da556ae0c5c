package console

var bankRoutes = []route{}
