package console

var runRoutes = []route{}
