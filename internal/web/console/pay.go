package console

var payRoutes = []route{}
