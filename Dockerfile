FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# The image gets the binary, folders for the consumer's files and for exports, and the certificates that TLS trusts.
RUN CGO_ENABLED=0 go build -trimpath -o /root/image/settlebatch ./cmd/settlebatch \
 && install -d -o 65532 -g 65532 /root/image/out /root/image/tmp \
 && install -D /etc/ssl/certs/ca-certificates.crt /root/image/etc/ssl/certs/ca-certificates.crt

FROM scratch
COPY --from=build /root/image /
USER 65532:65532
ENV SETTLEBATCH_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["/settlebatch"]
CMD ["serve"]
