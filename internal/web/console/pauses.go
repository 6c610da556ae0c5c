package console

var pauseRoutes = []route{}
