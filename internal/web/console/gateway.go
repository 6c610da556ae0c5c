package console

var gatewayRoutes = []route{}
