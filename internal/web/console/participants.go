package console

var participantRoutes = []route{}
