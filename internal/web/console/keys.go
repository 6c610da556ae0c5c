package console

var keyRoutes = []route{}
