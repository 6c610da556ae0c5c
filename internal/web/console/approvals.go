package console

var approvalRoutes = []route{}
