import com.sun.net.httpserver.HttpServer;
import java.io.*;
import java.net.*;

/** Serves on the loopback address, and asks itself for each path on its input. */
public class Site {
    public static void main(String[] args) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        HttpServer server = HttpServer.create(new InetSocketAddress(loopback, 0), 0);
        server.createContext("/", new com.sun.net.httpserver.HttpHandler() {
            @Override
            public void handle(com.sun.net.httpserver.HttpExchange exchange) throws IOException {
                String path = exchange.getRequestURI().getPath();
                if (path.equals("/broken")) {
                    throw new IOException("broken");
                }
                exchange.sendResponseHeaders(path.equals("/tea") ? 200 : 404, -1);
                exchange.close();
            }
        });
        server.createContext("/lambda", exchange -> {
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        System.out.print("ready\n");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String path; (path = input.readLine()) != null; ) {
            try (Socket socket = new Socket(Proxy.NO_PROXY)) {
                socket.connect(new InetSocketAddress(loopback, server.getAddress().getPort()));
                socket.getOutputStream().write(("GET " + path + " HTTP/1.0\r\n\r\n").getBytes("UTF-8"));
                while (socket.getInputStream().read() >= 0) {}
            }
            System.out.print("asked " + path + "\n");
        }
        server.stop(0);
    }
}
