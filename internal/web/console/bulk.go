package console

var bulkRoutes = []route{}
